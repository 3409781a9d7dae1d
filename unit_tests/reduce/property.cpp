// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <random>

#include <stiva/reduce.hpp>

#include "support/backends.hpp"
#include "support/samples.hpp"

// Random shapes and strides against a serial loop.
namespace stiva::test {
namespace {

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

template <int... Reduced, class Exec, class T>
void check_axes(const Sample<Exec, T>& x) {
  const AxisOutput<Reduced...> output(x.extents);
  const auto sums = [&](const auto& out) { sum(Exec(), x.view, axes<Reduced...>, out); };
  EXPECT_EQ((output.template filled_by<Exec, double>(sums)), map_groups(output.groups_of(x), total_of))
      << "axes " << testing::PrintToString(std::array{Reduced...});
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
