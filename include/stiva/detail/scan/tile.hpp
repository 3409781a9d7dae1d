// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/compiler.hpp>
#include <stiva/detail/launch/teams.hpp>

namespace stiva::detail::scanning {

/// The most values that a thread has in a tile. Odd, so that the threads' runs start in different banks.
template <class V>
inline constexpr int max_depth = sizeof(V) <= 4    ? 23
                                 : sizeof(V) <= 8  ? 15
                                 : sizeof(V) <= 24 ? 3
                                                   : 1;

/// Threads whose totals one of them scans. Odd for the same reason.
inline constexpr int group_size = 17;
static_assert(group_size * group_size >= max_team_size);

KOKKOS_INLINE_FUNCTION constexpr int group_count(int threads) {
  return (threads + group_size - 1) / group_size;
}

/// The cells, a total for each thread and group, and the carry.
KOKKOS_INLINE_FUNCTION constexpr int tile_values(int threads, int depth) {
  return threads * (depth + 1) + group_count(threads) + 1;
}

/// Values in a team's scratch, which the team scans in their order.
template <class Steps>
struct Tile {
  using Value = typename Steps::Value;

  const Steps& steps;
  int lane, lanes;
  Value* carry;  ///< the join of all that came before; thread 0 alone uses it
  Value* groups;
  Value* totals;
  Value* cells;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Tile(const Team& team, const Steps& rules, int threads, int depth)
      : steps(rules),
        lane(team.team_rank()),
        lanes(threads),
        carry(team_array<Value>(team, tile_values(threads, depth))),
        groups(carry + 1),
        totals(groups + group_count(threads)),
        cells(totals + threads) {}

  // The two sweeps turn `depth` cells per thread into exclusive prefixes that start from the carry, and move
  // that on. Before and after, a thread touches only the cells lane, lane + lanes, and so on.

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void sweep_up(const Team& team, int depth) const {
    team.team_barrier();
    const Value* const mine = cells + lane * depth;
    Value own = mine[0];
    for (int k = 1; k < depth; ++k) steps.join(own, mine[k]);
    totals[lane] = own;
    team.team_barrier();
    if (const int first = lane * group_size; first < lanes)
      groups[lane] = scan_run<true>(totals + first, 1, lanes - first, steps.start());
    team.team_barrier();
  }

  /// Of the whole tile, between the sweeps.
  KOKKOS_FORCEINLINE_FUNCTION Value total() const {
    return scan_run<false>(groups, 1, group_count(lanes), steps.start());
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void sweep_down(const Team& team, int depth) const {
    if (lane == 0) *carry = scan_run<true>(groups, 1, group_count(lanes), *carry);
    team.team_barrier();
    Value prefix = groups[lane / group_size];
    steps.join(prefix, totals[lane]);
    Value* const mine = cells + lane * depth;
    for (int k = 0; k < depth; ++k) {
      const Value term = mine[k];
      mine[k] = prefix;
      steps.join(prefix, term);
    }
    team.team_barrier();
  }

  /// The join of each thread's `own`, in thread 0. `values` has room for them.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Value join_all(const Team& team, Value* values, const Value& own) const {
    values[lane] = own;
    team.team_barrier();
    if (const int first = lane * group_size; first < lanes)
      values[first] = scan_run<false>(values + first, 1, lanes - first, steps.start());
    team.team_barrier();
    return lane == 0 ? scan_run<false>(values, group_size, group_count(lanes), steps.start()) : own;
  }

  /// Joins up to a group of values to `prefix`, and if it `Writes` replaces each by what came before it.
  template <bool Writes>
  KOKKOS_FORCEINLINE_FUNCTION Value scan_run(Value* run, int pitch, int length, Value prefix) const {
    const auto take = [&](int k) {
      const Value term = run[k * pitch];
      if constexpr (Writes) run[k * pitch] = prefix;
      steps.join(prefix, term);
    };
    // The whole team waits for this, so the loads of small values must not wait for each other.
    if (sizeof(Value) <= 8 && length >= group_size - 1) {
      STIVA_DETAIL_UNROLL
      for (int k = 0; k < group_size - 1; ++k) take(k);
      if (length >= group_size) take(group_size - 1);
    } else {
      for (int k = 0; k < Kokkos::min(length, +group_size); ++k) take(k);
    }
    return prefix;
  }
};

}  // namespace stiva::detail::scanning
