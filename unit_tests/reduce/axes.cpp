// SPDX-License-Identifier: Apache-2.0
// Every reduction along axes against a serial loop. This file is built with the optimisation that users have.

#include <cmath>
#include <functional>

#include <stiva/reduce.hpp>

#include "support/backends.hpp"
#include "support/samples.hpp"

namespace stiva::test {
namespace {

using Group = std::vector<double>;

template <class Term>
double add_up(const Group& group, const Term& term) {
  return std::transform_reduce(group.begin(), group.end(), 0.0, std::plus<>(), term);
}

double magnitude(double x) { return std::abs(x); }
double square(double x) { return x * x; }
double is_nonzero(double x) { return x != 0 ? 1 : 0; }

template <int... Reduced, class Exec>
void check_every_reduction(const Sample<Exec, double>& x) {
  const Exec exec;
  const AxisOutput<Reduced...> output(x.extents);
  const auto groups = output.groups_of(x);
  SCOPED_TRACE("axes " + testing::PrintToString(std::array{Reduced...}));
#define STIVA_EXPECT_ALONG_AXES(function, expected)                                        \
  EXPECT_EQ((output.template filled_by<Exec, double>(                                      \
                [&](const auto& out) { function(exec, x.view, axes<Reduced...>, out); })), \
            map_groups(groups, [](const Group& g) { return expected; }))                   \
      << #function
  STIVA_EXPECT_ALONG_AXES(sum, total_of(g));
  STIVA_EXPECT_ALONG_AXES(min, std::ranges::min(g));
  STIVA_EXPECT_ALONG_AXES(max, std::ranges::max(g));
  STIVA_EXPECT_ALONG_AXES(norm1, add_up(g, magnitude));
  STIVA_EXPECT_ALONG_AXES(norm2, std::sqrt(add_up(g, square)));
  STIVA_EXPECT_ALONG_AXES(norm_inf, magnitude(std::ranges::max(g, {}, magnitude)));
  STIVA_EXPECT_ALONG_AXES(count_nonzero, add_up(g, is_nonzero));
  STIVA_EXPECT_ALONG_AXES(any, add_up(g, is_nonzero) > 0);
  STIVA_EXPECT_ALONG_AXES(all, std::ranges::count(g, 0.0) == 0);
  // A long product would round, and overflow.
  if (groups[0].size() <= 12) {
    STIVA_EXPECT_ALONG_AXES(product, std::reduce(g.begin(), g.end(), 1.0, std::multiplies<>()));
  }
#undef STIVA_EXPECT_ALONG_AXES

  const auto found = output.template filled_by<Exec, Statistics<double>>(
      [&](const auto& out) { statistics(exec, x.view, axes<Reduced...>, out); });
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const Group& group = groups[i];
    ASSERT_EQ(found[i].count, std::ssize(group));
    if (group.empty()) continue;
    const double count = static_cast<double>(group.size()), mean = total_of(group) / count;
    ASSERT_EQ((std::array{found[i].sum, found[i].min, found[i].max}),
              (std::array{total_of(group), std::ranges::min(group), std::ranges::max(group)}));
    ASSERT_NEAR(found[i].mean, mean, 1e-10);
    ASSERT_NEAR(found[i].variance, add_up(group, square) / count - mean * mean, 1e-9);
  }
}

STIVA_BACKEND_SUITE(AlongAxes);

TYPED_TEST(AlongAxes, EveryReductionMatchesASerialLoop) {
  Random random(4);
  for (int round = 0; round < 120 && !testing::Test::HasFailure(); ++round) {
    const Sample<TypeParam, double> x(random, random_extents(random, round % 8 == 0 ? 300'000 : 20'000));
    SCOPED_TRACE("extents " + testing::PrintToString(x.extents) + ", strides " +
                 testing::PrintToString(x.strides));
    // Strides come in any order, so these two cover every position of the axes in memory.
    if (round % 2 == 0)
      check_every_reduction<1>(x);
    else
      check_every_reduction<0, 2>(x);
  }
}

}  // namespace
}  // namespace stiva::test
