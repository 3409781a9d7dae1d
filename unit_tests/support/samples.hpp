// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

#include "support/random.hpp"
#include "support/views.hpp"

// Views of random shapes and strides. The elements are small integers, so sums are exact.

namespace stiva::test {

using Triple = std::array<std::int64_t, 3>;

inline Triple random_extents(Random& random, std::int64_t max_elements = 300'000) {
  // Lengths on both sides of each threshold in the schedules.
  constexpr std::array<std::int64_t, 18> lengths{1,  1,  2,  3,   4,   5,   8,    15,   16,
                                                 17, 33, 64, 100, 256, 301, 2048, 5003, 70'000};
  while (true) {
    Triple extents;
    for (auto& extent : extents) extent = lengths[below(random, lengths.size())];
    if (extents[0] * extents[1] * extents[2] <= max_elements) return extents;
  }
}

/// A View of rank 3, with its dimensions in any order in memory, and with gaps or repeats.
template <class Exec, class T>
struct Sample {
  Triple extents, strides{};
  std::int64_t offset;
  std::vector<T> memory;
  Kokkos::View<T*, Exec> storage;
  Kokkos::View<const T***, Kokkos::LayoutStride, Exec> view;

  Sample(Random& random, const Triple& wanted)
      : extents(wanted), offset(below(random, 2) * below(random, 5)) {
    std::array order{0, 1, 2};
    std::shuffle(order.begin(), order.end(), random);
    std::int64_t stride = one_in(random, 5) ? 2 : 1;
    for (const int d : order) {
      if (one_in(random, 16)) continue;
      strides[d] = stride;
      stride *= extents[d] + (one_in(random, 3) ? below(random, 5) : 0);
    }
    memory.resize(offset + stride);
    for (T& value : memory) value = static_cast<T>(below(random, 41) - 20);
    storage = view_of<Exec>(memory);
    view = decltype(view)(storage.data() + offset, Kokkos::LayoutStride(extents[0], strides[0], extents[1],
                                                                        strides[1], extents[2], strides[2]));
  }

  double at(const Triple& i) const {
    return memory[std::inner_product(i.begin(), i.end(), strides.begin(), offset)];
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::int64_t i = 0; i < extents[0]; ++i) {
      for (std::int64_t j = 0; j < extents[1]; ++j) {
        for (std::int64_t k = 0; k < extents[2]; ++k) visit(Triple{i, j, k}, at({i, j, k}));
      }
    }
  }
};

/// Where a reduction along the axes `Reduced` goes: every second element, the last dimension slowest.
template <int... Reduced>
struct AxisOutput {
  static constexpr int rank = 3 - sizeof...(Reduced);
  Kokkos::LayoutStride layout;
  Triple strides{};
  std::int64_t span = 2;

  explicit AxisOutput(const Triple& extents) {
    for (int d = 0, kept = 0; d < 3; ++d) {
      if (((d == Reduced) || ...)) continue;
      layout.dimension[kept] = extents[d];
      layout.stride[kept++] = strides[d] = span;
      span *= extents[d];
    }
  }

  /// For each place of the span, the elements that reduce to it.
  template <class Exec, class T>
  std::vector<std::vector<double>> groups_of(const Sample<Exec, T>& x) const {
    std::vector<std::vector<double>> groups(span);
    x.for_each([&](const Triple& index, double value) {
      groups[std::inner_product(index.begin(), index.end(), strides.begin(), std::int64_t{0})].push_back(
          value);
    });
    return groups;
  }

  /// The span, after `reduce(out)` has written to a View with this layout.
  template <class Exec, class Value, class Reduce>
  std::vector<Value> filled_by(const Reduce& reduce) const {
    using Data = std::conditional_t<rank == 2, Value**, std::conditional_t<rank == 1, Value*, Value>>;
    const Kokkos::View<Value*, Exec> memory("memory", span);
    reduce(Kokkos::View<Data, Kokkos::LayoutStride, Exec>(memory.data(), layout));
    return values_of(memory);
  }
};

/// `of(group)` for each group, and zero in the gaps.
template <class Of>
std::vector<double> map_groups(const std::vector<std::vector<double>>& groups, const Of& of) {
  std::vector<double> results(groups.size());
  for (std::size_t i = 0; i < groups.size(); ++i)
    if (!groups[i].empty()) results[i] = static_cast<double>(of(groups[i]));
  return results;
}

inline double total_of(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end());
}

}  // namespace stiva::test
