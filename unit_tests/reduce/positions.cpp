// SPDX-License-Identifier: Apache-2.0
// argmin and argmax with many results, and dot along axes, against serial loops.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <vector>

#include <Kokkos_OffsetView.hpp>

#include <stiva/reduce.hpp>

#include "reduce/random_segments.hpp"
#include "scatter/keys.hpp"
#include "support/samples.hpp"

namespace stiva::test {
namespace {

using testing::ElementsAre;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <int... Reduced, class Exec>
void check_positions_along(const Sample<Exec, double>& x) {
  const AxisOutput<Reduced...> output(x.extents);
  const auto found = output.template filled_by<Exec, int>(
      [&](const auto& out) { argmax(Exec(), x.view, axes<Reduced...>, out); });
  EXPECT_EQ(std::vector<double>(found.begin(), found.end()),
            map_groups(output.groups_of(x),
                       [](const auto& group) { return std::ranges::max_element(group) - group.begin(); }));
}

STIVA_BACKEND_SUITE(Positions);

TYPED_TEST(Positions, AlongAxesMatchASerialLoop) {
  Random random(1);
  for (int round = 0; round < 60 && !this->HasFailure(); ++round) {
    const Sample<TypeParam, double> x(random, random_extents(random, round % 4 == 0 ? 300'000 : 20'000));
    SCOPED_TRACE(testing::PrintToString(x.extents) + " with strides " + testing::PrintToString(x.strides));
    check_positions_along<1>(x);
    check_positions_along<0, 2>(x);
  }
}

TYPED_TEST(Positions, BySegmentMatchASerialLoop) {
  Random random(2);
  for (int round = 0; round < 20 && !this->HasFailure(); ++round) {
    const RandomSegments input(random, 2 + any_length(random, longest_input<TypeParam>(3'000'000, 100'000)));
    std::vector<int> expected(input.count(), -1);
    for (std::size_t s = 0; s < input.count(); ++s) {
      const auto begin = input.values.begin() + input.offsets[s],
                 end = input.values.begin() + input.offsets[s + 1];
      if (begin != end) expected[s] = static_cast<int>(std::max_element(begin, end) - input.values.begin());
    }
    const auto out = view_of<TypeParam>(std::vector<int>(input.count(), 77));
    argmax(TypeParam(), view_of<TypeParam>(input.values), segments(view_of<TypeParam>(input.offsets)), out);
    EXPECT_TRUE(values_of(out) == expected) << "round " << round;
  }
}

TYPED_TEST(Positions, ByKeyMatchASerialLoop) {
  Random random(3);
  for (int round = 0; round < 20 && !this->HasFailure(); ++round) {
    const std::int64_t key_count = 1 + any_length(random, 1 << 16);
    const auto keys =
        random_keys(random, any_length(random, longest_input<TypeParam>(2'000'000, 30'000)), key_count);
    std::vector<double> values(keys.size());
    std::vector<int> expected(key_count, -1);
    for (int i = 0; i < std::ssize(keys); ++i) {
      values[i] = static_cast<double>(between(random, -20, 20));
      int& best = expected[keys[i]];
      if (best < 0 || values[i] > values[best]) best = i;
    }
    const auto out = view_of<TypeParam>(std::vector<int>(key_count, 77));
    argmax(TypeParam(), view_of<TypeParam>(values), by_key(view_of<TypeParam>(keys)), out);
    EXPECT_TRUE(values_of(out) == expected) << "round " << round;
  }
}

TYPED_TEST(Positions, AreThoseOfTheFirstNaNOrOfTheFirstOfEqualValues) {
  const TypeParam exec;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto x = view_of<TypeParam, double>(
      {-9, not_a_number, not_a_number, 0.0, -0.0, 1, infinity, infinity, infinity});
  const Kokkos::View<Extremum<double>*, TypeParam> out("out", 3);
  const auto expect = [&](int first, int second, int third) {
    const auto found = values_of(out);
    EXPECT_THAT((std::array{found[0].index, found[1].index, found[2].index}),
                ElementsAre(first, second, third));
    EXPECT_THAT((std::array{found[0].value, found[1].value, found[2].value}),
                ElementsAre(testing::IsNan(), 0, infinity));
  };
  argmin(exec, x, segments(view_of<TypeParam, int>({0, 3, 6, 9})), out);
  expect(1, 3, 6);
  argmin(exec, x, by_key(view_of<TypeParam, int>({0, 0, 0, 1, 1, 1, 2, 2, 2})), out);
  expect(1, 3, 6);
  using Rows = Kokkos::View<double**, Kokkos::LayoutRight, TypeParam>;
  argmin(exec,
         Kokkos::Experimental::OffsetView<double**, Kokkos::LayoutRight, TypeParam>(Rows(x.data(), 3, 3),
                                                                                    {4, 10}),
         axes<1>, out);
  expect(11, 10, 10);
}

TYPED_TEST(Positions, RefuseAnOutputTooNarrowForAnIndex) {
  const Kokkos::View<double**, TypeParam> x("x", 2, 200);
  EXPECT_THAT([&] { argmax(TypeParam(), x, axes<1>, Kokkos::View<std::int8_t*, TypeParam>("narrow", 2)); },
              throws<std::invalid_argument>("\"narrow\"", "cannot hold every index of", "\"x\""));
}

STIVA_BACKEND_SUITE(DotAlongAxes);

TYPED_TEST(DotAlongAxes, MatchesASerialLoop) {
  Random random(4);
  const TypeParam exec;
  for (int round = 0; round < 60 && !this->HasFailure(); ++round) {
    const Triple extents =
        round % 6 == 0 ? Triple{between(random, 2, 21), 70'001, 1} : random_extents(random, 50'000);
    const Sample<TypeParam, double> x(random, extents), y(random, extents);
    SCOPED_TRACE(testing::PrintToString(extents) + " with strides " + testing::PrintToString(x.strides));
    const AxisOutput<1> output(extents);
    const auto dots = [&](const auto& second) {
      return output.filled_by<TypeParam, double>(
          [&](const auto& out) { dot(exec, x.view, second, axes<1>, out); });
    };
    std::vector<double> pairwise(output.span), shared(output.span);
    x.for_each([&](const Triple& i, double value) {
      const auto place = std::inner_product(i.begin(), i.end(), output.strides.begin(), std::int64_t{0});
      pairwise[place] += value * y.at(i);
      shared[place] += value * y.at({0, i[1], 0});
    });
    EXPECT_EQ(dots(y.view), pairwise);
    EXPECT_EQ(dots(Kokkos::subview(y.view, 0, Kokkos::ALL, 0)), shared);
  }
}

TYPED_TEST(DotAlongAxes, RefusesOtherExtentsAndAnOutputInsideEitherInput) {
  const TypeParam exec;
  const Kokkos::View<double**, TypeParam> x("x", 3, 3);
  const Kokkos::View<double*, TypeParam> y("y", 3), longer("longer", 4);
  EXPECT_THAT([&] { dot(exec, x, longer, axes<0>, y); },
              throws<std::invalid_argument>("\"longer\"", "neither"));
  EXPECT_THAT([&] { dot(exec, x, y, axes<0>, y); }, throws<std::invalid_argument>("shares elements"));
}

}  // namespace
}  // namespace stiva::test
