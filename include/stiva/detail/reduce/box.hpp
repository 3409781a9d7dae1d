// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/grid.hpp>
#include <stiva/detail/layout/plan.hpp>

namespace stiva::detail::reduction {

/// The indices of a RangePolicy or an MDRangePolicy, the fastest dimension first.
template <class Index, int Rank, bool Reversed>
struct Box {
  static constexpr int rank = Rank;

  std::int64_t lower[Rank];
  Extent extent[Rank];

  std::int64_t planes() const { return extent[Rank - 1].length(); }
  std::int64_t plane_size() const {
    std::int64_t size = 1;
    for (int d = 0; d != Rank - 1; ++d) size *= extent[d].length();
    return size;
  }
  std::int64_t size() const { return plane_size() * planes(); }

  /// The point of flat index n.
  KOKKOS_FORCEINLINE_FUNCTION void locate(std::int64_t n, std::int64_t (&point)[Rank]) const {
    for (int d = 0; d != Rank - 1; ++d) point[d] = lower[d] + extent[d].split(n);
    point[Rank - 1] = lower[Rank - 1] + n;
  }

  /// Calls the functor, with the indices in the policy's own order and type.
  template <class Rules>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const Rules& rules, typename Rules::Value& value,
                                              const std::int64_t (&point)[Rank]) {
    add(rules, value, point, std::make_integer_sequence<int, Rank>());
  }
  template <class Rules, int... D>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const Rules& rules, typename Rules::Value& value,
                                              const std::int64_t (&point)[Rank],
                                              std::integer_sequence<int, D...>) {
    rules.add(value, static_cast<Index>(point[Reversed ? Rank - 1 - D : D])...);
  }
};

template <class... Traits>
auto box_of(const Kokkos::RangePolicy<Traits...>& policy) {
  using Index = typename Kokkos::RangePolicy<Traits...>::member_type;
  const auto begin = static_cast<std::int64_t>(policy.begin());
  const auto length = policy.begin() < policy.end() ? static_cast<std::int64_t>(policy.end()) - begin : 0;
  return Box<Index, 1, false>{{begin}, {Extent(length)}};
}

template <class... Traits>
bool has_own_tiles(const Kokkos::RangePolicy<Traits...>& /*policy*/) {
  return false;
}

// MDRangePolicy shows its bounds and tiles only as data members. Nothing else reads them.

template <class... Traits>
auto box_of(const Kokkos::MDRangePolicy<Traits...>& policy) {
  using Policy = Kokkos::MDRangePolicy<Traits...>;
  constexpr int rank = Policy::rank;
  constexpr bool reversed = Policy::inner_direction == Kokkos::Iterate::Right;
  // On a host, Kokkos adds the index to an offset of 64 bits, and a templated functor gets the sum's type.
  using Index = typename Policy::index_type;
  Box<std::conditional_t<is_device<typename Policy::execution_space>, Index,
                         std::common_type_t<Index, std::int64_t>>,
      rank, reversed>
      box;
  for (int d = 0; d < rank; ++d) {
    const int own = reversed ? rank - 1 - d : d;
    const std::int64_t length = policy.m_upper[own] - policy.m_lower[own];
    box.lower[d] = policy.m_lower[own];
    box.extent[d] = Extent(length > 0 ? length : 0);
  }
  return box;
}

template <class... Traits>
bool has_own_tiles([[maybe_unused]] const Kokkos::MDRangePolicy<Traits...>& policy) {
  if constexpr (requires { policy.m_tune_tile_size; }) {
    return !policy.m_tune_tile_size;
  } else {
    return false;
  }
}

/// On a GPU an item is one point of a plane, in a segment of several planes of the slowest dimension. A
/// thread divides once an item, and its loop over the planes is simple enough for the compiler to unroll.
/// A range needs only `depth`: the indices per thread.
struct BoxSchedule {
  GridShape grid;
  int team_bits = 0;
  std::int64_t items = 0;
  std::int64_t segment_step = 1;   ///< in planes, from the start of a segment to that of the next
  std::int64_t plane_step = 1;     ///< within a segment
  std::int64_t full_segments = 0;  ///< these have `depth` planes, and the others `last_depth`
  std::int64_t depth = 0;
  std::int64_t last_depth = 0;
};

/// `machine` has been fitted to `value_bytes` for each thread.
STIVA_API BoxSchedule box_schedule(const Machine& machine, std::size_t value_bytes, int rank,
                                   std::int64_t plane_size, std::int64_t planes);

/// Adds the points of thread `thread` out of `threads` to `value`.
template <class Box, class Rules>
KOKKOS_FORCEINLINE_FUNCTION void add_share(const Box& box, const BoxSchedule& schedule, const Rules& rules,
                                           typename Rules::Value& value, int thread,
                                           [[maybe_unused]] int threads) {
  constexpr int slowest = Box::rank - 1;
  std::int64_t point[Box::rank];
  if constexpr (Box::rank == 1) {
    // A team's indices are neighbours, as in Kokkos, so that what they gather is in its cache.
    const int team_size = schedule.grid.team_size;
    const int lane = thread & (team_size - 1);
    const std::int64_t first = (thread - lane) * schedule.depth + lane;
    const std::int64_t left = box.extent[0].length() - first;
    if (left <= 0) return;
    auto depth = static_cast<int>(schedule.depth);
    if (left <= (schedule.depth - 1) * team_size)
      depth = static_cast<int>((left - 1) >> schedule.team_bits) + 1;
    point[0] = box.lower[0] + first;
    for (int round = 0; round < depth; ++round, point[0] += team_size) Box::add(rules, value, point);
  } else {
    for (std::int64_t item = thread; item < schedule.items; item += threads) {
      box.locate(item, point);
      const std::int64_t segment = point[slowest] - box.lower[slowest];
      const auto depth =
          static_cast<int>(segment < schedule.full_segments ? schedule.depth : schedule.last_depth);
      point[slowest] = box.lower[slowest] + segment * schedule.segment_step;
      for (int plane = 0; plane < depth; ++plane, point[slowest] += schedule.plane_step)
        Box::add(rules, value, point);
    }
  }
}

}  // namespace stiva::detail::reduction
