// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/traits.hpp>
#include <stiva/detail/layout/plan.hpp>

namespace stiva::detail {

/// The indices of a RangePolicy or an MDRangePolicy, the fastest dimension first. The functor gets them as
/// Arguments.
template <class Index, int Rank, bool Reversed, class Argument = Index>
struct Box {
  using index_type = Index;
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

  /// The Box's dimension for the policy's dimension d, and the other way round.
  static constexpr int from_policy(int d) { return Reversed ? Rank - 1 - d : d; }

  /// The shape of a View with the policy's extents, whose memory holds the points in the Box's order.
  Shape shape() const {
    Shape shape{Rank};
    std::int64_t stride = 1;
    for (int d = 0; d < Rank; stride *= extent[d++].length()) {
      shape.extent[from_policy(d)] = extent[d].length();
      shape.stride[from_policy(d)] = stride;
    }
    return shape;
  }

  /// The point of flat index n.
  KOKKOS_FORCEINLINE_FUNCTION void locate(std::int64_t n, std::int64_t (&point)[Rank]) const {
    for (int d = 0; d != Rank - 1; ++d) point[d] = lower[d] + extent[d].split(n);
    point[Rank - 1] = lower[Rank - 1] + n;
  }

  void next_row(std::int64_t (&point)[Rank]) const {
    point[0] = lower[0];
    for (int d = 1; d != Rank; ++d) {
      if (++point[d] < lower[d] + extent[d].length()) return;
      point[d] = lower[d];
    }
  }

  /// Calls the functor, with the indices in the policy's own order and type.
  template <class Rules, class Value>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const Rules& rules, Value& value,
                                              const std::int64_t (&point)[Rank]) {
    add(rules, value, point, std::make_integer_sequence<int, Rank>());
  }
  template <class Rules, class Value, int... D>
  KOKKOS_FORCEINLINE_FUNCTION static void add(const Rules& rules, Value& value,
                                              const std::int64_t (&point)[Rank],
                                              std::integer_sequence<int, D...>) {
    rules.add(value, static_cast<Argument>(point[Reversed ? Rank - 1 - D : D])...);
  }
};

template <class... Traits>
auto box_of(const Kokkos::RangePolicy<Traits...>& policy) {
  using Index = typename Kokkos::RangePolicy<Traits...>::member_type;
  const auto begin = static_cast<std::int64_t>(policy.begin());
  const auto length = policy.begin() < policy.end() ? static_cast<std::int64_t>(policy.end()) - begin : 0;
  return Box<Index, 1, false>{{begin}, {Extent(length)}};
}

// MDRangePolicy shows its bounds and tiles only as data members. Nothing else reads them.

template <class... Traits>
auto box_of(const Kokkos::MDRangePolicy<Traits...>& policy) {
  using Policy = Kokkos::MDRangePolicy<Traits...>;
  constexpr int rank = Policy::rank;
  constexpr bool reversed = Policy::inner_direction == Kokkos::Iterate::Right;
  // On a host, Kokkos adds the index to an offset of 64 bits, and a templated functor gets the sum's type.
  using Index = typename Policy::index_type;
  using Argument = std::conditional_t<is_device<typename Policy::execution_space>, Index,
                                      std::common_type_t<Index, std::int64_t>>;
  Box<Index, rank, reversed, Argument> box;
  for (int d = 0; d < rank; ++d) {
    const int own = box.from_policy(d);
    const std::int64_t length = policy.m_upper[own] - policy.m_lower[own];
    box.lower[d] = policy.m_lower[own];
    box.extent[d] = Extent(length > 0 ? length : 0);
  }
  return box;
}

/// Whether the user chose the tiles of an MDRangePolicy.
template <class Policy>
bool has_own_tiles([[maybe_unused]] const Policy& policy) {
  if constexpr (requires { policy.m_tune_tile_size; }) return !policy.m_tune_tile_size;
  return false;
}

/// Kokkos rounds each thread's share up, in the policy's index type. Near that type's limit it overflows, and
/// then skips indices or makes some up.
template <class Policy>
bool is_near_index_limit([[maybe_unused]] const Policy& policy) {
  using Unsigned = std::uint64_t;
  constexpr auto limit = static_cast<Unsigned>(std::numeric_limits<typename Policy::index_type>::max());
  if constexpr (requires { policy.end(); }) {
    const Unsigned threads = policy.space().concurrency();
    // With a negative start, the length overflows first.
    const Unsigned top = Unsigned(policy.end()) - (policy.begin() > 0 ? 0 : Unsigned(policy.begin()));
    return threads > 1 && policy.begin() < policy.end() &&
           (top > limit || limit - top < threads * (policy.chunk_size() + 1));
  } else if constexpr (is_device<typename Policy::execution_space> && requires { policy.m_upper; }) {
    for (int d = 0; d < Policy::rank; ++d) {
      const std::int64_t tiled = divide_up(policy.m_upper[d] - policy.m_lower[d], policy.m_tile[d]);
      if (std::cmp_greater(policy.m_lower[d] + tiled * policy.m_tile[d] - 1, limit)) return true;
    }
  }
  return false;
}

}  // namespace stiva::detail
