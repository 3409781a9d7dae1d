// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/mailbox.hpp>
#include <stiva/detail/launch/results.hpp>
#include <stiva/detail/layout/plan.hpp>
#include <stiva/detail/scan/tile.hpp>

// The part that both scans on a GPU share: scanning one tile of steps from its carry, and calling the functor
// with is_final set. A step is one index of the policy.

namespace stiva::detail::scanning {

inline constexpr const char* scan_wait_label = "stiva::parallel_scan";

struct ScanSchedule {
  int teams = 1;
  int team_size = 1;
  int depth = 1;  ///< steps per thread in a tile
  std::int64_t tiles = 1;
  std::int64_t share = 0;  ///< in two passes, the steps of each team: whole tiles

  KOKKOS_FORCEINLINE_FUNCTION int tile_length() const { return team_size * depth; }
};

/// A team of `machine` holds a tile of `deepest` values per thread.
STIVA_API ScanSchedule scan_schedule(const Machine& machine, std::int64_t steps, int deepest);

template <class Steps>
struct FinalPass {
  using Value = typename Steps::Value;
  static constexpr int deepest = max_depth<Value>;

  ScanSchedule schedule;
  Steps steps;
  Addresses<Value> total;
  Mailbox<Value> mailbox = {};
  Value* total_for_mailbox = nullptr;
  unsigned* counter = nullptr;  ///< for is_last_team

  KOKKOS_FORCEINLINE_FUNCTION void load_terms(const Tile<Steps>& tile, std::int64_t first) const {
    for (int cell = tile.lane; cell < schedule.tile_length(); cell += tile.lanes)
      tile.cells[cell] = first + cell < steps.count ? steps.term(first + cell) : steps.start();
  }

  /// Every thread calls `find_carry()` between the halves of the tile's scan.
  template <class Team, class FindCarry>
  KOKKOS_FORCEINLINE_FUNCTION void finish_tile(const Team& team, const Tile<Steps>& tile, std::int64_t first,
                                               const FindCarry& find_carry) const {
    if (schedule.depth == deepest && first + schedule.tile_length() < steps.count) {
      // A full tile that is not the last has all of a thread's loads in flight together.
      Value terms[deepest];
      STIVA_DETAIL_UNROLL
      for (int k = 0; k < deepest; ++k) terms[k] = steps.term(first + tile.lane + k * tile.lanes);
      for (int k = 0; k < deepest; ++k) tile.cells[tile.lane + k * tile.lanes] = terms[k];
      tile.sweep_up(team, deepest);
      find_carry();
      tile.sweep_down(team, deepest);
      for (int k = 0; k < deepest; ++k) {
        Value partial = tile.cells[tile.lane + k * tile.lanes];
        steps.take(first + tile.lane + k * tile.lanes, partial, true);
      }
      return;
    }
    load_terms(tile, first);
    tile.sweep_up(team, schedule.depth);
    find_carry();
    tile.sweep_down(team, schedule.depth);
    if (steps.count == 0 && tile.lane == 0) keep_total(steps.start());
    for (int cell = tile.lane; cell < schedule.tile_length() && first + cell < steps.count;
         cell += tile.lanes) {
      Value partial = tile.cells[cell];
      steps.take(first + cell, partial, true);
      if (first + cell + 1 == steps.count) keep_total(partial);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void keep_total(const Value& value) const {
    total.store(value);
    if (mailbox) *total_for_mailbox = value;
  }

  /// Only the last team to finish may call this: with the total, the host may read any team's output.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void post_total(const Team& team) const {
    if (mailbox && team.team_rank() == 0) mailbox.post(*total_for_mailbox);
  }
};

}  // namespace stiva::detail::scanning
