// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <vector>

#include <stiva/reduce.hpp>

#include "reduce/random_segments.hpp"
#include "support/streams.hpp"
#include "support/tools_log.hpp"
#include "support/views.hpp"

namespace stiva::test {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class Exec>
auto filled(std::size_t count) {
  return view_of<Exec>(std::vector<double>(count, 0.5));
}

template <class Exec, class Values, class Offsets, class Out>
void sum_in_teams(Random& random, const Values& values, const Offsets& offsets, const Out& out,
                  const detail::Faults& faults = {}) {
  namespace reduction = detail::reduction;
  using Sum = reduction::Sum<double>;
  const Exec exec;
  detail::Launcher launcher(exec, any_machine<Exec>(random));
  const auto elements = detail::sequence_of(values);
  reduction::reduce_segments_on_device(
      "sum", launcher,
      reduction::SegmentJob<reduction::ViewTerms<Sum, reduction::Convert<Sum>>, int>{
          {{}, elements}, {detail::sequence_of(offsets), elements.size}, detail::sequence_of(out), faults});
}

template <class Exec, class Sum>
void check_random_sums(Random& random, std::int64_t longest, const Sum& sum_into) {
  for (int round = 0; round < 40 && !testing::Test::HasFailure(); ++round) {
    const RandomSegments input(random, 2 + (round % 4 == 0 ? longest : any_length(random, longest)));
    if (input.count() == 0) continue;
    const auto out = filled<Exec>(input.count());
    sum_into(view_of<Exec>(input.values), view_of<Exec>(input.offsets), out);
    EXPECT_TRUE(values_of(out) == input.sums()) << "round " << round;
  }
}

STIVA_BACKEND_SUITE(BySegment);

TYPED_TEST(BySegment, MatchASerialLoop) {
  Random random(1);
  check_random_sums<TypeParam>(random, longest_input<TypeParam>(5'000'000, 100'000),
                               [](const auto& values, const auto& offsets, const auto& out) {
                                 sum(TypeParam(), values, segments(offsets), out);
                               });
}

TYPED_TEST(BySegment, MatchASerialLoopInTeams) {
  Random random(2);
  check_random_sums<TypeParam>(random, longest_for_teams<TypeParam>(),
                               [&](const auto&... views) { sum_in_teams<TypeParam>(random, views...); });
}

TYPED_TEST(BySegment, ServeEveryReductionThatTakesAxes) {
  const TypeParam exec;
  // The last is long enough to run through several parts.
  std::vector<double> values{9, 3, -4, 0, 2};
  values.resize(5 + 40'000, 1);
  values.back() = -3;
  const auto x = view_of<TypeParam>(values);
  const auto by = segments(view_of<TypeParam>(std::vector{1, 3, 3, 5, 40'005}));
  const auto out = filled<TypeParam>(4);
  product(exec, x, by, out);
  EXPECT_THAT(values_of(out), ElementsAre(-12, 1, 0, -3));
  min(exec, x, by, out);
  EXPECT_THAT(values_of(out), ElementsAre(-4, infinity, 0, -3));
  max(exec, x, by, out);
  EXPECT_THAT(values_of(out), ElementsAre(3, -infinity, 2, 1));
  norm1(exec, x, by, out);
  EXPECT_THAT(values_of(out), ElementsAre(7, 0, 2, 40'002));
  norm2(exec, x, by, out);
  EXPECT_THAT(values_of(out), ElementsAre(5, 0, 2, DoubleEq(std::sqrt(40'008))));
  norm_inf(exec, x, by, out);
  EXPECT_THAT(values_of(out), ElementsAre(4, 0, 2, 3));
  any(exec, x, by, out);
  EXPECT_THAT(values_of(out), ElementsAre(1, 0, 1, 1));
  all(exec, x, by, out);
  EXPECT_THAT(values_of(out), ElementsAre(1, 1, 0, 1));
  count_nonzero(exec, x, by, out);
  EXPECT_THAT(values_of(out), ElementsAre(2, 0, 1, 40'000));

  const Kokkos::View<Statistics<double>*, TypeParam> moments("moments", 4);
  statistics(exec, x, by, moments);
  const auto found = values_of(moments);
  EXPECT_DOUBLE_EQ(found[0].variance, 12.25);
  EXPECT_EQ(found[1].count, 0);
  EXPECT_NEAR(found[3].mean, 0.9999, 1e-12);
}

TYPED_TEST(BySegment, TakeOtherTypesAndStrides) {
  const auto memory = view_of<TypeParam>(std::vector<std::int8_t>{100, 1, 100, 2, 100, 3, 100, 4});
  const Kokkos::View<const std::int8_t*, Kokkos::LayoutStride, TypeParam> evens(memory.data(),
                                                                                Kokkos::LayoutStride(4, 2));
  const auto whole = view_of<TypeParam>(std::vector{7, 7, 7, 7});
  const Kokkos::View<int*, Kokkos::LayoutStride, TypeParam> out(whole.data(), Kokkos::LayoutStride(2, 3));
  sum(TypeParam(), evens, segments(view_of<TypeParam>(std::vector<std::size_t>{0, 3, 4})), out);
  EXPECT_THAT(values_of(whole), ElementsAre(300, 7, 7, 100));
}

TYPED_TEST(BySegment, GiveTheSameBitsInEachRunAndNeitherAllocateNorWait) {
  const TypeParam exec = new_instance<TypeParam>();
  Random random(3);
  RandomSegments input(random, 500'000);
  for (double& value : input.values) value = std::generate_canonical<double, 53>(random);
  const auto x = view_of<TypeParam>(input.values), out = filled<TypeParam>(input.count());
  const auto by = segments(view_of<TypeParam>(input.offsets));
  sum(exec, x, by, out);
  const std::vector<double> first = values_of(out);
  const ToolsLog log = log_tools([&] { sum(exec, x, by, out); });
  EXPECT_TRUE(values_of(out) == first);
  ASSERT_FALSE(log.kernels.empty());
  EXPECT_THAT(log.kernel_instances, testing::Each(Kokkos::Tools::Experimental::device_id(exec)));
  EXPECT_THAT(log.allocations, testing::IsEmpty());
  EXPECT_THAT(log.fences, testing::IsEmpty());
}

TYPED_TEST(BySegment, RefuseMismatchesBeforeAnyKernel) {
  const TypeParam exec;
  const auto x = filled<TypeParam>(4), out = filled<TypeParam>(3);
  const auto by = segments(view_of<TypeParam>(std::vector{0, 1, 4}));
  const Kokkos::View<double*, TypeParam> inside(x.data() + 2, 2);
  const ToolsLog log = log_tools([&] {
    EXPECT_THAT([&] { sum(exec, x, by, out); }, throws<std::invalid_argument>("must be one more", "(3)"));
    EXPECT_THAT([&] { sum(exec, x, by, inside); }, throws<std::invalid_argument>("shares elements"));
    sum(exec, x, segments(Kokkos::View<int*, TypeParam>()), Kokkos::View<double*, TypeParam>());
  });
  EXPECT_THAT(log.kernels, testing::IsEmpty());
}

/// Values outside the View are NaN, and outputs outside it are watched.
TYPED_TEST(BySegment, ReportAnyOffsetOutOfRangeAndStayInside) {
  if (is_device<TypeParam> && !detail::settings().check)
    GTEST_SKIP() << "needs STIVA_CHECK=1 to go on after a fault";
  const TypeParam exec;
  constexpr int margin = 5000, length = 20'000, count = 3000;
  std::vector<double> values(length + 2 * margin, std::numeric_limits<double>::quiet_NaN());
  std::fill_n(values.begin() + margin, length, 1);
  const auto memory = view_of<TypeParam>(values), outputs = filled<TypeParam>(count + 2 * margin);
  using Vector = Kokkos::View<double*, TypeParam>;
  const Vector x(memory.data() + margin, length), out(outputs.data() + margin, count);
  Random random(4);
  for (int round = 0; round < 40; ++round) {
    std::vector<int> offsets(count + 1);
    for (int& offset : offsets) offset = static_cast<int>(1 + below(random, length));
    // All offsets are in disorder, or just one is bad.
    const auto place = round < 8 ? round / 4 * count : below(random, count + 1);
    if (round % 4 != 0) std::ranges::sort(offsets);
    offsets[place] = round % 4 == 1                 ? length + margin
                     : round % 4 == 2 || place == 0 ? -margin
                                                    : offsets[place - 1] - 1;
    const auto fails =
        throws<std::invalid_argument>(round % 4 == 0 ? "offset " : "offset " + std::to_string(place) + " is");
    const auto in_teams = [&](const detail::Faults& faults) {
      sum_in_teams<TypeParam>(random, x, view_of<TypeParam>(offsets), out, faults);
    };
    EXPECT_THAT([&] { sum(exec, x, segments(view_of<TypeParam>(offsets)), out); }, fails);
    EXPECT_THAT([&] { detail::with_faults("sum", "", nullptr, exec, in_teams); }, fails);
    const std::vector<double> found = values_of(outputs);
    EXPECT_EQ(std::count(found.begin(), found.begin() + margin, 0.5) +
                  std::count(found.end() - margin, found.end(), 0.5),
              2 * margin);
    EXPECT_TRUE(std::ranges::none_of(found, [](double total) { return std::isnan(total); }));
  }
}

}  // namespace
}  // namespace stiva::test
