// SPDX-License-Identifier: Apache-2.0
// Named reductions at the ends of their types' ranges, and of what a View may be.

#include <cfenv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <vector>

#include <stiva/reduce.hpp>

#include "support/backends.hpp"
#include "support/views.hpp"

namespace stiva::test {
namespace {

std::vector<double> alternating(double size, std::size_t count) {
  std::vector<double> values(count, size);
  for (std::size_t i = 1; i < count; i += 2) values[i] = -size;
  return values;
}

STIVA_BACKEND_SUITE(Edges);

TYPED_TEST(Edges, AVarianceOverflowsOnlyIfItDoesNotFit) {
  const auto statistics_of = [](const std::vector<double>& values) {
    return statistics(TypeParam(), view_of<TypeParam>(values));
  };
  EXPECT_EQ(statistics_of(alternating(0x1p511, 4)).variance, 0x1p1022);
  EXPECT_NEAR(statistics_of(alternating(0x1p511, 300'000)).variance / 0x1p1022, 1, 1e-12);
  EXPECT_EQ(statistics_of(alternating(1e300, 2)).variance, std::numeric_limits<double>::infinity());
  EXPECT_EQ(statistics_of(alternating(1e300, 2)).mean, 0);
  EXPECT_EQ(statistics_of(alternating(0x1p1023, 2)).mean, 0);

  // Each half is constant, so only their join comes near overflow.
  std::vector<double> step(1 << 18, 0x1p511);
  std::fill(step.begin() + (1 << 17), step.end(), -0x1p511);
  EXPECT_NEAR(statistics_of(step).variance / 0x1p1022, 1, 1e-12);
  const auto constant = statistics_of(std::vector<double>(1000, 1.5e308));
  EXPECT_EQ(constant.mean, 1.5e308);
  EXPECT_EQ(constant.variance, 0);
}

TYPED_TEST(Edges, TheGreatestMagnitudeOfIntegersSaturates) {
  using Limits = std::numeric_limits<std::int64_t>;
  EXPECT_EQ(norm_inf(TypeParam(), view_of<TypeParam>(std::vector<std::int64_t>{5, Limits::min()})),
            Limits::max());
}

#ifdef __GLIBC__
TYPED_TEST(Edges, NothingTrapsWhereTheAnswerIsFinite) {
  const TypeParam exec;
  const auto empty = view_of<TypeParam>(std::vector<double>());
  const auto huge = view_of<TypeParam>(alternating(0x1p511, 1000));
  const Kokkos::View<double**, TypeParam> matrix(huge.data(), 250, 4);
  const Kokkos::View<double*, TypeParam> norms("norms", 250);
  // Starts the host's threads, which would otherwise inherit the traps for good.
  EXPECT_EQ(sum(exec, view_of<TypeParam>(alternating(1, 1 << 17))), 0);

  std::fenv_t before;
  std::fegetenv(&before);
  std::feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  const auto of_nothing = statistics(exec, empty);
  const double others = sum(exec, empty) + product(exec, empty) + norm2(exec, empty) + norm_inf(exec, empty);
  const std::int64_t nowhere = argmin(exec, empty).index;
  const double variance = statistics(exec, huge).variance, norm = norm2(exec, huge);
  norm2(exec, matrix, axes<1>, norms);
  std::fesetenv(&before);

  EXPECT_TRUE(std::isnan(of_nothing.mean) && std::isnan(of_nothing.variance));
  EXPECT_EQ(others, 1);
  EXPECT_EQ(nowhere, -1);
  EXPECT_NEAR(variance / 0x1p1022, 1, 1e-12);
  EXPECT_DOUBLE_EQ(norm, std::sqrt(1000) * 0x1p511);
  EXPECT_THAT(values_of(norms), testing::Each(0x1p512));
}
#endif

TYPED_TEST(Edges, AnOutputThatOverlapsInputsOfAnotherSizeIsRefused) {
  const Kokkos::View<Kokkos::complex<double>**, TypeParam> x("x", 100, 4);
  const Kokkos::View<double*, TypeParam> out(reinterpret_cast<double*>(x.data()) + 1, 100);
  EXPECT_THAT([&] { norm1(TypeParam(), x, axes<1>, out); }, throws<std::invalid_argument>("shares elements"));
}

TYPED_TEST(Edges, AnUnallocatedViewIsRefused) {
  EXPECT_THAT([] { return sum(TypeParam(), Kokkos::View<double, TypeParam>()); },
              throws<std::invalid_argument>("not allocated"));
  EXPECT_THAT([] { return sum(TypeParam(), Kokkos::View<double[3], TypeParam>()); },
              throws<std::invalid_argument>("not allocated"));
  EXPECT_EQ(sum(TypeParam(), Kokkos::View<double*, TypeParam>()), 0);
}

}  // namespace
}  // namespace stiva::test
