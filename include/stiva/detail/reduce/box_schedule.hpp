// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <stiva/detail/launch/box.hpp>
#include <stiva/detail/launch/functor.hpp>
#include <stiva/detail/launch/grid.hpp>

namespace stiva::detail::reduction {

/// On a GPU an item is one point of a plane, in a slab: several planes of the slowest dimension. A
/// thread divides once an item, and its loop over the planes is simple enough for the compiler to unroll.
/// A range needs only `share`.
struct BoxSchedule {
  GridShape grid;
  int team_bits = 0;
  std::int64_t share = 0;  ///< of a range: the indices of each team
  std::int64_t items = 0;
  std::int64_t slab_step = 1;   ///< in planes, from the start of a slab to that of the next
  std::int64_t plane_step = 1;  ///< within a slab
  std::int64_t full_slabs = 0;  ///< these have `depth` planes, and the others `last_depth`
  std::int64_t depth = 0;
  std::int64_t last_depth = 0;
};

/// `machine` has been fitted to `value_bytes` for each thread.
STIVA_API BoxSchedule box_schedule(const Machine& machine, std::size_t value_bytes, int rank,
                                   std::int64_t plane_size, std::int64_t planes);

/// Adds the points of thread `thread` out of `threads` to `value`.
template <class Box, class Rules>
KOKKOS_FORCEINLINE_FUNCTION void add_share(const Box& box, const BoxSchedule& schedule, const Rules& rules,
                                           Ref<typename Rules::Value> value, int thread,
                                           [[maybe_unused]] int threads) {
  if constexpr (Box::rank == 1) {
    // A team's indices are neighbours, as in Kokkos, so that what they gather is in its cache.
    const int team_size = schedule.grid.team_size;
    const int lane = thread & (team_size - 1);
    const std::int64_t start = (thread >> schedule.team_bits) * schedule.share;
    const std::int64_t left = Kokkos::min(schedule.share, box.extent[0].length() - start) - lane;
    if (left <= 0) return;
    const int depth = static_cast<int>((left - 1) >> schedule.team_bits) + 1;
    // Counting in 64 bits, where the index has 32, costs a gather half as many registers again.
    using Index = typename Box::index_type;
    auto index = static_cast<std::make_unsigned_t<Index>>(box.lower[0] + start + lane);
    for (int round = 0; round < depth; ++round, index += team_size)
      rules.add(value, static_cast<Index>(index));
  } else {
    constexpr int slowest = Box::rank - 1;
    std::int64_t point[Box::rank];
    for (std::int64_t item = thread; item < schedule.items; item += threads) {
      box.locate(item, point);
      const std::int64_t slab = point[slowest] - box.lower[slowest];
      const auto depth = static_cast<int>(slab < schedule.full_slabs ? schedule.depth : schedule.last_depth);
      point[slowest] = box.lower[slowest] + slab * schedule.slab_step;
      for (int plane = 0; plane < depth; ++plane, point[slowest] += schedule.plane_step)
        Box::add(rules, value, point);
    }
  }
}

}  // namespace stiva::detail::reduction
