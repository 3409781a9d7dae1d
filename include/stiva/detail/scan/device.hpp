// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/mailbox.hpp>
#include <stiva/detail/launch/results.hpp>
#include <stiva/detail/layout/plan.hpp>
#include <stiva/detail/scan/tile.hpp>

// A scan on a GPU, in two launches so that no team waits for another. Each team has a share of neighbouring
// steps. The first launch finds what comes before each share; the second scans the shares, tile by tile.

namespace stiva::detail::scanning {

struct ScanSchedule {
  int teams = 1;
  int team_size = 1;
  int depth = 1;           ///< steps per thread in a tile
  std::int64_t share = 0;  ///< steps per team: whole tiles
};

/// A team of `machine` holds a tile of `deepest` values per thread.
STIVA_API ScanSchedule scan_schedule(const Machine& machine, std::int64_t steps, int deepest);

template <class Exec, class Steps>
struct ShareScan {
  using Value = typename Steps::Value;

  ScanSchedule schedule;
  Value* prefixes;  ///< one per team, and then the total
  unsigned* counter;
  Steps steps;

  KOKKOS_FORCEINLINE_FUNCTION int tile_length() const { return schedule.team_size * schedule.depth; }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t end_of(int share) const {
    return Kokkos::min((share + 1) * schedule.share, steps.count);
  }

  /// Scans the terms of up to a tile of steps.
  KOKKOS_FORCEINLINE_FUNCTION void scan_terms(const TeamMember<Exec>& team, const Tile<Steps>& tile,
                                              std::int64_t first, std::int64_t end) const {
    for (int cell = tile.lane; cell < tile_length(); cell += tile.lanes)
      tile.cells[cell] = first + cell < end ? steps.term(first + cell) : steps.start();
    tile.scan(team, schedule.depth);
  }
};

template <class Exec, class Steps>
struct PrefixKernel : ShareScan<Exec, Steps> {
  using Value = typename Steps::Value;

  KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& team) const {
    const ScanSchedule& plan = this->schedule;
    const Tile<Steps> tile(team, this->steps, plan.team_size, plan.depth);
    // Backwards, so that the next launch starts with what is still in cache.
    const int share = plan.teams - 1 - team.league_rank();
    const Value total = total_of(team, tile, share * plan.share, this->end_of(share));
    if (tile.lane == 0) this->prefixes[share] = total;
    if (!is_last_team(team, this->counter, plan.teams)) return;

    if (tile.lane == 0) *tile.carry = this->steps.start();
    for (int first = 0; first < plan.teams; first += this->tile_length()) {
      for (int cell = tile.lane; cell < this->tile_length(); cell += tile.lanes)
        tile.cells[cell] = first + cell < plan.teams ? this->prefixes[first + cell] : this->steps.start();
      tile.scan(team, plan.depth);
      for (int cell = tile.lane; cell < this->tile_length() && first + cell < plan.teams; cell += tile.lanes)
        this->prefixes[first + cell] = tile.cells[cell];
    }
  }

  /// In thread 0.
  KOKKOS_FORCEINLINE_FUNCTION Value total_of(const TeamMember<Exec>& team, const Tile<Steps>& tile,
                                             std::int64_t first, std::int64_t end) const {
    Value total = this->steps.start();
    if constexpr (Steps::commutes) {
      constexpr int in_flight = max_depth<Value>;
      std::int64_t step = first + tile.lane;
      for (; step + (in_flight - 1) * tile.lanes < end; step += in_flight * tile.lanes) {
        STIVA_DETAIL_UNROLL
        for (int k = 0; k < in_flight; ++k) this->steps.take(step + k * tile.lanes, total, false);
      }
      for (; step < end; step += tile.lanes) this->steps.take(step, total, false);
      join_lanes(team, this->steps, total, reinterpret_cast<Cell<Value>*>(tile.totals) + tile.lane, 1,
                 tile.lane, tile.lanes);
    } else {
      if (tile.lane == 0) *tile.carry = total;
      for (; first < end; first += this->tile_length()) this->scan_terms(team, tile, first, end);
      if (tile.lane == 0) total = *tile.carry;
    }
    return total;
  }
};

template <class Exec, class Steps>
struct FinalKernel : ShareScan<Exec, Steps> {
  using Value = typename Steps::Value;
  static constexpr int deepest = max_depth<Value>;

  Addresses<Value> total;
  Mailbox<Value> mailbox;

  KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& team) const {
    const ScanSchedule& plan = this->schedule;
    const Tile<Steps> tile(team, this->steps, plan.team_size, plan.depth);
    const int share = team.league_rank();
    const std::int64_t end = this->end_of(share);
    if (tile.lane == 0) {
      *tile.carry = share == 0 ? this->steps.start() : this->prefixes[share];
      if (end == 0) keep_total(*tile.carry);
    }
    for (std::int64_t first = share * plan.share; first < end; first += this->tile_length()) {
      if (plan.depth == deepest && first + this->tile_length() < this->steps.count)
        finish_inner_tile(team, tile, first);
      else
        finish_tile(team, tile, first, end);
    }
    // The caller may read what any team wrote as soon as it has the total.
    if (mailbox && is_last_team(team, this->counter, plan.teams) && tile.lane == 0)
      mailbox.post(this->prefixes[plan.teams]);
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish_tile(const TeamMember<Exec>& team, const Tile<Steps>& tile,
                                               std::int64_t first, std::int64_t end) const {
    this->scan_terms(team, tile, first, end);
    for (int cell = tile.lane; cell < this->tile_length() && first + cell < end; cell += tile.lanes) {
      Value partial = tile.cells[cell];
      this->steps.take(first + cell, partial, true);
      if (first + cell + 1 == this->steps.count) keep_total(partial);
    }
  }

  /// The same for a full tile that is not the last, with all of a thread's loads in flight together.
  KOKKOS_FORCEINLINE_FUNCTION void finish_inner_tile(const TeamMember<Exec>& team, const Tile<Steps>& tile,
                                                     std::int64_t first) const {
    Value terms[deepest];
    STIVA_DETAIL_UNROLL
    for (int k = 0; k < deepest; ++k) terms[k] = this->steps.term(first + tile.lane + k * tile.lanes);
    for (int k = 0; k < deepest; ++k) tile.cells[tile.lane + k * tile.lanes] = terms[k];
    tile.scan(team, deepest);
    for (int k = 0; k < deepest; ++k) {
      Value partial = tile.cells[tile.lane + k * tile.lanes];
      this->steps.take(first + tile.lane + k * tile.lanes, partial, true);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void keep_total(const Value& value) const {
    total.store(value);
    if (mailbox) this->prefixes[this->schedule.teams] = value;
  }
};

template <class Exec, class Steps>
void scan_on_device(const std::string& label, Launcher<Exec>& launcher, const Steps& steps,
                    const Delivery<typename Steps::Value>& delivery) {
  using Value = typename Steps::Value;
  const Machine machine = launcher.machine.fitted(
      [](int threads) { return team_array_bytes<Value>(tile_values(threads, max_depth<Value>)); });
  const ScanSchedule schedule = scan_schedule(machine, steps.count, max_depth<Value>);
  const TeamLaunch launch{schedule.teams, schedule.team_size,
                          team_array_bytes<Value>(tile_values(schedule.team_size, schedule.depth))};
  ShareScan<Exec, Steps> shares{schedule, nullptr, nullptr, steps};
  if (schedule.teams > 1 || delivery.waits) {
    shares.prefixes = static_cast<Value*>(launcher.workspace.device((schedule.teams + 1) * sizeof(Value)));
    shares.counter = static_cast<unsigned*>(launcher.workspace.zeroed(sizeof(unsigned)));
  }
  const Mailbox<Value> mailbox = delivery.waits ? Mailbox<Value>(launcher) : Mailbox<Value>();
  if (schedule.teams > 1)
    launch_teams(label, launcher.exec, launcher.machine, launch, PrefixKernel<Exec, Steps>{shares});
  launch_teams(label, launcher.exec, launcher.machine, launch,
               FinalKernel<Exec, Steps>{shares, delivery.by_kernel, mailbox});
  if (delivery.waits) delivery.by_host.store(mailbox.wait(launcher, "stiva::parallel_scan"));
}

}  // namespace stiva::detail::scanning
