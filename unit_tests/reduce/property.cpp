// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

#include <stiva/reduce.hpp>

#include "reduce/views.hpp"
#include "support/backends.hpp"

// Random shapes and strides against a serial loop. The elements are small integers, so sums are exact.
namespace stiva::test {
namespace {

using Random = std::mt19937;
using Triple = std::array<std::int64_t, 3>;

std::int64_t below(Random& random, std::int64_t bound) { return static_cast<std::int64_t>(random()) % bound; }

Triple random_extents(Random& random) {
  // Lengths on both sides of each threshold in the schedules.
  constexpr std::array<std::int64_t, 18> lengths{1,  1,  2,  3,   4,   5,   8,    15,   16,
                                                 17, 33, 64, 100, 256, 301, 2048, 5003, 70'000};
  while (true) {
    Triple extents;
    for (auto& extent : extents) extent = lengths[below(random, lengths.size())];
    if (extents[0] * extents[1] * extents[2] <= 300'000) return extents;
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
    std::int64_t stride = below(random, 5) == 0 ? 2 : 1;
    for (const int d : order) {
      if (below(random, 16) == 0) continue;
      strides[d] = stride;
      stride *= extents[d] + (below(random, 3) == 0 ? below(random, 5) : 0);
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

template <class Exec, class T>
void check_whole(Random& random, const Sample<Exec, T>& x) {
  const Exec exec;
  const Sample<Exec, T> y(random, x.extents);
  double total = 0, squares = 0, products = 0, least = 99, greatest = -99;
  Triple where{};
  x.for_each([&](const Triple& index, double value) {
    total += value;
    squares += value * value;
    products += value * y.at(index);
    greatest = std::max(greatest, value);
    if (value < least) where = index;
    least = std::min(least, value);
  });
  EXPECT_EQ(sum(exec, x.view), total);
  if constexpr (!std::is_same_v<T, float>) {
    const Kokkos::View<Extremum<T, 3>, Exec> result("result");
    argmin(exec, x.view, result);
    const auto [value, index] = value_of(result);
    EXPECT_EQ(value, least);
    EXPECT_EQ((Triple{index[0], index[1], index[2]}), where);
    EXPECT_EQ(dot(exec, x.view, y.view), products);
  }
  if constexpr (std::is_same_v<T, double>) {
    const auto count = static_cast<double>(x.view.size());
    const auto found = statistics(exec, x.view);
    EXPECT_EQ((std::array{found.sum, found.min, found.max}), (std::array{total, least, greatest}));
    EXPECT_NEAR(found.mean, total / count, 1e-10);
    EXPECT_NEAR(found.variance, squares / count - total * total / count / count, 1e-9);
    EXPECT_DOUBLE_EQ(norm2(exec, x.view), std::sqrt(squares));
  }
}

/// The output is every second element of `memory`, its last dimension slowest.
template <int... Reduced, class Exec, class T>
void check_axes(const Sample<Exec, T>& x) {
  constexpr int rank = 3 - sizeof...(Reduced);
  Kokkos::LayoutStride layout;
  Triple strides{};
  std::int64_t span = 2;
  for (int d = 0, kept = 0; d < 3; ++d) {
    if (((d == Reduced) || ...)) continue;
    layout.dimension[kept] = x.extents[d];
    layout.stride[kept++] = strides[d] = span;
    span *= x.extents[d];
  }
  std::vector<double> totals(span), norms(span);
  x.for_each([&](const Triple& index, double value) {
    const auto place = std::inner_product(index.begin(), index.end(), strides.begin(), std::int64_t{0});
    totals[place] += value;
    norms[place] += value * value;
  });
  for (double& norm : norms) norm = std::sqrt(norm);

  const Kokkos::View<double*, Exec> memory("memory", span);
  using Data = std::conditional_t<rank == 2, double**, std::conditional_t<rank == 1, double*, double>>;
  const Kokkos::View<Data, Kokkos::LayoutStride, Exec> out(memory.data(), layout);
  SCOPED_TRACE("axes " + testing::PrintToString(std::array{Reduced...}));
  sum(Exec(), x.view, axes<Reduced...>, out);
  EXPECT_EQ(values_of(memory), totals);
  if constexpr (std::is_same_v<T, double>) {
    norm2(Exec(), x.view, axes<Reduced...>, out);
    EXPECT_EQ(values_of(memory), norms);
  }
}

template <class Exec, class T>
void check_random_views(unsigned seed) {
  Random random(seed);
  for (int round = 0; round < 80 && !testing::Test::HasFailure(); ++round) {
    const Sample<Exec, T> x(random, random_extents(random));
    SCOPED_TRACE("extents " + testing::PrintToString(x.extents) + ", strides " +
                 testing::PrintToString(x.strides));
    check_whole(random, x);
    if (round % 2 == 0) {
      check_axes<0>(x);
      check_axes<2, 1>(x);
    } else {
      check_axes<1>(x);
      check_axes<0, 2>(x);
    }
    if (round % 8 == 0) check_axes<0, 1, 2>(x);
  }
}

STIVA_BACKEND_SUITE(RandomViews);

TYPED_TEST(RandomViews, Doubles) { check_random_views<TypeParam, double>(1); }
TYPED_TEST(RandomViews, Floats) { check_random_views<TypeParam, float>(2); }
TYPED_TEST(RandomViews, ShortIntegers) { check_random_views<TypeParam, std::int16_t>(3); }

TEST(Plan, DividesExactlyOnBothSidesOfTwoToTheThirtyOne) {
  constexpr std::int64_t edge = std::int64_t{1} << 31;
  for (const std::int64_t length :
       std::initializer_list<std::int64_t>{1, 2, 3, 7, 508, 65'537, edge - 1, edge, 2 * edge + 5}) {
    for (const std::int64_t n :
         {length - 1, length, (edge - 1) / length * length, edge - 2, edge - 1, edge, edge * 999}) {
      std::int64_t quotient = n;
      EXPECT_EQ(detail::Extent(length).split(quotient), n % length);
      EXPECT_EQ(quotient, n / length);
    }
  }
}

}  // namespace
}  // namespace stiva::test
