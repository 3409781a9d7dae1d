// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/launch/grid.hpp>

#include <algorithm>

namespace stiva::detail {

GridShape grid_for(const Machine& machine, std::int64_t items) {
  // A few more rounds in one team take less time than joining several teams does.
  constexpr std::int64_t rounds_in_one_team = 4;
  // Several waves let the device even out its load, if each team still has a fair amount to do.
  constexpr std::int64_t rounds_in_later_waves = 8;
  constexpr std::int64_t max_waves = 4;

  const std::int64_t rounds = divide_up(items, machine.team_size);
  const std::int64_t wave = machine.teams_per_wave();
  const std::int64_t teams =
      rounds <= rounds_in_one_team
          ? 1
          : std::min(rounds, std::clamp(rounds / rounds_in_later_waves, wave, wave * max_waves));
  return {.team_size = machine.team_size, .parts = static_cast<int>(teams), .lanes = machine.team_size};
}

}  // namespace stiva::detail
