// SPDX-License-Identifier: Apache-2.0

// Answers that a compiler spoils if it reorders a reduction's arithmetic or assumes that numbers are finite.
// icpx reorders by default, so this file gets no flag of its own. It has no subnormals, which icpx flushes.

#include <cmath>
#include <limits>
#include <vector>

#include <stiva/reduce.hpp>

#include "support/backends.hpp"
#include "support/views.hpp"

namespace stiva::test {
namespace {

STIVA_BACKEND_SUITE(Arithmetic);

TYPED_TEST(Arithmetic, Norm2IsRightAtEveryScale) {
  const TypeParam exec;
  for (int exponent = -1000; exponent <= 1000; ++exponent) {
    const double five = std::ldexp(5, exponent), twelve = std::ldexp(12, exponent);
    ASSERT_EQ(norm2(exec, view_of<TypeParam>(std::vector{five, twelve})), std::ldexp(13, exponent))
        << "at 2^" << exponent;
  }
}

TYPED_TEST(Arithmetic, Norm2JoinsPartsOfDifferentScales) {
  const TypeParam exec;
  for (const int exponent : {-452, -451, -450, 444, 445, 446}) {
    std::vector<double> values(100'000);
    values.front() = std::ldexp(5, exponent);
    values.back() = std::ldexp(12, exponent);
    EXPECT_EQ(norm2(exec, view_of<TypeParam>(values)), std::ldexp(13, exponent)) << "at 2^" << exponent;
  }
}

TYPED_TEST(Arithmetic, VarianceIsRightAboutAnyMean) {
  for (const double mean : {0.0, 1e8, -1e12, 1e15}) {
    std::vector<double> values(30'000);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = mean + static_cast<int>(i % 3) - 1;
    const auto found = statistics(TypeParam(), view_of<TypeParam>(values));
    EXPECT_NEAR(found.mean, mean, 1e-15 * std::abs(mean) + 1e-15);
    EXPECT_NEAR(found.variance, 2.0 / 3, 1e-12) << "about " << mean;
  }
}

TYPED_TEST(Arithmetic, NanAndInfinityAreKept) {
  const TypeParam exec;
  const auto results_with = [&](double special) {
    std::vector<double> values(1000, 1);
    values[617] = special;
    const auto x = view_of<TypeParam>(values);
    EXPECT_EQ(argmax(exec, x).index, 617);
    EXPECT_EQ(count_nonzero(exec, x), 1000);
    return std::vector{sum(exec, x),   dot(exec, x, x),   max(exec, x),           norm1(exec, x),
                       norm2(exec, x), norm_inf(exec, x), statistics(exec, x).max};
  };
  constexpr double infinity = std::numeric_limits<double>::infinity();
  EXPECT_THAT(results_with(infinity), testing::Each(infinity));
  EXPECT_THAT(results_with(std::numeric_limits<double>::quiet_NaN()), testing::Each(testing::IsNan()));
}

}  // namespace
}  // namespace stiva::test
