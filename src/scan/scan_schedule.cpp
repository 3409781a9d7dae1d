// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include <stiva/detail/scan/final_pass.hpp>

namespace stiva::detail::scanning {

ScanSchedule scan_schedule(const Machine& machine, std::int64_t steps, int deepest) {
  // Several waves let the device even out its load. One team scans the totals of them all.
  constexpr std::int64_t max_waves = 4;
  // A second launch takes longer than a few more steps in each thread do.
  constexpr std::int64_t rounds_in_one_team = 5;

  const std::int64_t rounds = std::max<std::int64_t>(divide_up(steps, machine.team_size), 1);
  const std::int64_t wave = machine.teams_per_wave();
  // A functor may take long over one step, so tiles deepen only as the device fills up.
  const std::int64_t wanted = rounds <= rounds_in_one_team ? rounds : divide_up(2 * rounds, wave);
  const auto depth = static_cast<int>(std::min<std::int64_t>(wanted | 1, deepest));
  const std::int64_t tiles = divide_up(rounds, depth);
  const std::int64_t tiles_per_team = divide_up(tiles, max_waves * wave);
  return {static_cast<int>(divide_up(tiles, tiles_per_team)), machine.team_size, depth, tiles,
          tiles_per_team * depth * machine.team_size};
}

}  // namespace stiva::detail::scanning
