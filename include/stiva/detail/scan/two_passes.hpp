// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>

#include <Kokkos_Core.hpp>

#include <stiva/detail/scan/final_pass.hpp>

// A scan on a GPU, in two launches so that no team waits for another. Each team has a share of neighbouring
// steps. The first launch finds what comes before each share; the second scans the shares, tile by tile.

namespace stiva::detail::scanning {

template <class Exec, class Steps>
struct PrefixKernel : FinalPass<Steps> {
  using Value = typename Steps::Value;

  Value* prefixes;  ///< one per team

  KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& team) const {
    const ScanSchedule& plan = this->schedule;
    const Tile<Steps> tile(team, this->steps, plan.team_size, plan.depth);
    // Backwards, so that the next launch starts with what is still in cache.
    const int share = plan.teams - 1 - team.league_rank();
    const Value own =
        total_of(team, tile, share * plan.share, Kokkos::min((share + 1) * plan.share, this->steps.count));
    if (tile.lane == 0) prefixes[share] = own;
    if (!is_last_team(team, this->counter, plan.teams)) return;

    if (tile.lane == 0) *tile.carry = this->steps.start();
    for (int first = 0; first < plan.teams; first += plan.tile_length()) {
      for (int cell = tile.lane; cell < plan.tile_length(); cell += tile.lanes)
        tile.cells[cell] = first + cell < plan.teams ? prefixes[first + cell] : this->steps.start();
      tile.sweep_up(team, plan.depth);
      tile.sweep_down(team, plan.depth);
      for (int cell = tile.lane; cell < plan.tile_length() && first + cell < plan.teams; cell += tile.lanes)
        prefixes[first + cell] = tile.cells[cell];
    }
  }

  /// In thread 0.
  KOKKOS_FORCEINLINE_FUNCTION Value total_of(const TeamMember<Exec>& team, const Tile<Steps>& tile,
                                             std::int64_t first, std::int64_t end) const {
    Value own = this->steps.start();
    if constexpr (Steps::commutes) {
      constexpr int in_flight = max_depth<Value>;
      std::int64_t step = first + tile.lane;
      for (; step + (in_flight - 1) * tile.lanes < end; step += in_flight * tile.lanes) {
        STIVA_DETAIL_UNROLL
        for (int k = 0; k < in_flight; ++k) this->steps.take(step + k * tile.lanes, own, false);
      }
      for (; step < end; step += tile.lanes) this->steps.take(step, own, false);
      join_lanes(team, this->steps, own, reinterpret_cast<Cell<Value>*>(tile.totals) + tile.lane, 1,
                 tile.lane, tile.lanes);
    } else {
      for (; first < end; first += this->schedule.tile_length()) {
        this->load_terms(tile, first);
        tile.sweep_up(team, this->schedule.depth);
        if (tile.lane == 0) this->steps.join(own, tile.total());
      }
    }
    return own;
  }
};

template <class Exec, class Steps>
struct FinalKernel : FinalPass<Steps> {
  const typename Steps::Value* prefixes;

  KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& team) const {
    const ScanSchedule& plan = this->schedule;
    const Tile<Steps> tile(team, this->steps, plan.team_size, plan.depth);
    const int share = team.league_rank();
    const std::int64_t end = Kokkos::min((share + 1) * plan.share, plan.tiles * plan.tile_length());
    if (tile.lane == 0) *tile.carry = share == 0 ? this->steps.start() : prefixes[share];
    for (std::int64_t first = share * plan.share; first < end; first += plan.tile_length())
      this->finish_tile(team, tile, first, [] {});
    if (this->mailbox && is_last_team(team, this->counter, plan.teams)) this->post_total(team);
  }
};

template <class Exec, class Steps>
void scan_in_two_passes(const std::string& label, Launcher<Exec>& launcher, const Steps& steps,
                        const Delivery<typename Steps::Value>& delivery) {
  using Value = typename Steps::Value;
  const Machine machine = launcher.machine.fitted(
      [](int threads) { return team_array_bytes<Value>(tile_values(threads, max_depth<Value>)); });
  FinalPass<Steps> pass{scan_schedule(machine, steps.count, max_depth<Value>), steps, delivery.by_kernel};
  const ScanSchedule& schedule = pass.schedule;
  const TeamLaunch launch{schedule.teams, schedule.team_size,
                          team_array_bytes<Value>(tile_values(schedule.team_size, schedule.depth))};
  Value* prefixes = nullptr;
  if (schedule.teams > 1 || delivery.waits) {
    prefixes = static_cast<Value*>(launcher.workspace.device((schedule.teams + 1) * sizeof(Value)));
    pass.total_for_mailbox = prefixes + schedule.teams;
    pass.counter = static_cast<unsigned*>(launcher.workspace.zeroed(sizeof(unsigned)));
  }
  if (delivery.waits) pass.mailbox = Mailbox<Value>(launcher);
  if (schedule.teams > 1)
    launch_teams(label, launcher.exec, launcher.machine, launch, PrefixKernel<Exec, Steps>{pass, prefixes});
  launch_teams(label, launcher.exec, launcher.machine, launch, FinalKernel<Exec, Steps>{pass, prefixes});
  if (delivery.waits) delivery.by_host.store(pass.mailbox.wait(launcher, scan_wait_label));
}

}  // namespace stiva::detail::scanning
