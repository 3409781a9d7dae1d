// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/box.hpp>
#include <stiva/detail/reduce/rules.hpp>

// stiva::parallel_reduce on a CPU.

namespace stiva::detail::reduction {

/// A CPU adds floating-point numbers one after another unless it is given independent lanes.
template <class Rules>
inline constexpr bool has_lanes = Rules::commutes && std::is_floating_point_v<typename Rules::Value>;

/// Eight lanes pay where the compiler vectorises the functor. Over a flat range, one with three Views or more
/// mostly has branches or loops, or enough work between its additions, and is up to a sixth faster with two.
template <class Box, class Rules>
constexpr int count_lanes() {
  constexpr std::size_t two_views_and_two_numbers = 64;
  if (!has_lanes<Rules>) return 1;
  return Box::rank == 1 && sizeof(Rules::functor) > two_views_and_two_numbers ? 2 : 8;
}

/// Adds `count` points of a Box from its `first` on, row by row.
template <class Box, class Rules>
[[gnu::always_inline]] inline void add_on_host(const Box& box, const Rules& rules, std::int64_t first,
                                               std::int64_t count, typename Rules::Value& value) {
  using Value = typename Rules::Value;
  constexpr int lane_count = count_lanes<Box, Rules>();
  Value lanes[lane_count];
  std::fill_n(lanes, lane_count, start_value(rules));
  Value tail = value;
  std::int64_t point[Box::rank];
  box.locate(first, point);
  for (std::int64_t left = count; left > 0; box.next_row(point)) {
    const std::int64_t end = std::min(box.lower[0] + box.extent[0].length(), point[0] + left);
    left -= end - point[0];
    // In the policy's own type, so that the compiler can step through the functor's addresses.
    auto index = static_cast<typename Box::index_type>(point[0]);
    const auto stop = static_cast<typename Box::index_type>(end);
    const auto add = [&](Value& lane) {
      point[0] = static_cast<std::int64_t>(index++);
      Box::add(rules, lane, point);
    };
    if constexpr (lane_count > 1) {
      const auto whole_rounds = static_cast<typename Box::index_type>(end - (end - point[0]) % lane_count);
      while (index < whole_rounds) {
        for (Value& lane : lanes) add(lane);
      }
    }
    while (index < stop) add(tail);
    if constexpr (Box::rank == 1) break;
  }
  if constexpr (lane_count > 1) {
    for (const Value& lane : lanes) rules.join(tail, lane);
  }
  value = tail;
}

/// Each index of a Kokkos::parallel_reduce is one thread's share of a Box.
template <class Box, class Rules>
struct ShareOfBox {
  using value_type = typename Rules::Value;

  Box box;
  std::int64_t share_length;
  Rules rules;

  KOKKOS_FUNCTION void init(value_type& value) const { value = start_value(rules); }
  KOKKOS_FUNCTION void join(value_type& value, const value_type& other) const { rules.join(value, other); }

  /// Flattened, because Kokkos' own loop also calls the functor, which might then not be inlined here. Not
  /// inlined into Kokkos' loop over the shares, which would take registers from the functor.
  [[gnu::flatten, gnu::noinline]] void operator()(std::int64_t share, value_type& value) const {
    const std::int64_t first = share * share_length;
    add_on_host(box, rules, first, std::min(share_length, box.size() - first), value);
  }
};

template <class Exec, class Box, class Rules, class Addresses>
void reduce_box_on_host(const std::string& label, const Exec& exec, const Box& box, Rules&& rules,
                        const Addresses& addresses) {
  using Value = typename Rules::Value;
  const ShareOfBox<Box, Rules> shares{
      box, std::max<std::int64_t>(divide_up(box.size(), exec.concurrency()), 1), std::forward<Rules>(rules)};
  Value value = start_value(shares.rules);
  const Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>> policy(
      exec, 0, divide_up(box.size(), shares.share_length), Kokkos::ChunkSize(1));
  Kokkos::parallel_reduce(label, policy, shares,
                          Kokkos::View<Value, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(&value));
  shares.rules.final(value);
  addresses.store(value);
}

}  // namespace stiva::detail::reduction
