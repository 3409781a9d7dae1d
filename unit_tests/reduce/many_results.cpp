// SPDX-License-Identifier: Apache-2.0
// stiva::parallel_reduce of a functor along axes and by segment, against serial loops.
#include <cstdint>
#include <stdexcept>
#include <vector>

#include <stiva/parallel_reduce.hpp>

#include "reduce/random_segments.hpp"
#include "support/faults.hpp"
#include "support/samples.hpp"
#include "support/streams.hpp"
#include "support/tools_log.hpp"

namespace stiva::test {
namespace {

using testing::ElementsAre;

/// The policy starts at `first` in each dimension, and the functor counts its calls.
template <class Exec>
struct Elements {
  static constexpr int first = 3;
  Kokkos::View<const double***, Kokkos::LayoutStride, Exec> x;
  Kokkos::View<int, Exec> calls{"calls"};

  KOKKOS_FUNCTION void operator()(int i, int j, int k, double& sum) const {
    sum += x(i - first, j - first, k - first);
    Kokkos::atomic_inc(&calls());
  }
};

template <Kokkos::Iterate Order, int... Reduced, class Exec>
void check_sums_along(const Sample<Exec, double>& x) {
  constexpr std::int64_t first = Elements<Exec>::first;
  const auto [n0, n1, n2] = x.extents;
  const Kokkos::MDRangePolicy<Exec, Kokkos::Rank<3, Order, Order>> policy(
      {first, first, first}, {first + n0, first + n1, first + n2});
  const Elements<Exec> functor{x.view};
  const AxisOutput<Reduced...> output(x.extents);
  EXPECT_EQ((output.template filled_by<Exec, double>([&](const auto& out) {
              stiva::parallel_reduce("sums", policy, axes<Reduced...>, functor, out);
            })),
            map_groups(output.groups_of(x), total_of));
  EXPECT_EQ(value_of(functor.calls), n0 * n1 * n2);
}

STIVA_BACKEND_SUITE(FunctorAlongAxes);

TYPED_TEST(FunctorAlongAxes, MatchesASerialLoop) {
  Random random(1);
  for (int round = 0; round < 60 && !this->HasFailure(); ++round) {
    const Sample<TypeParam, double> x(random, random_extents(random, round % 4 == 0 ? 300'000 : 20'000));
    SCOPED_TRACE("extents " + testing::PrintToString(x.extents));
    check_sums_along<Kokkos::Iterate::Left, 0>(x);
    check_sums_along<Kokkos::Iterate::Right, 0, 1>(x);
    check_sums_along<Kokkos::Iterate::Right, 0, 2>(x);
  }
}

struct Range {
  int least, count;
  friend bool operator==(const Range&, const Range&) = default;
};

struct Tagged {};

/// Its own init, join and final, with a tag and without.
struct Ranges {
  KOKKOS_FUNCTION void init(Range& range) const { range = {1000, 0}; }
  KOKKOS_FUNCTION void join(Range& to, const Range& from) const {
    to = {Kokkos::min(to.least, from.least), to.count + from.count};
  }
  KOKKOS_FUNCTION void final(Range& range) const { range.count *= 10; }
  KOKKOS_FUNCTION void operator()(int row, int k, Range& range) const { join(range, {100 * row + k, 1}); }
  KOKKOS_FUNCTION void operator()(Tagged /*tag*/, int row, int k, double& most) const {
    most = Kokkos::max<double>(most, -row - k);
  }
};

struct Greatest {
  KOKKOS_FUNCTION void operator()(int row, int k, double& most) const { Ranges()(Tagged(), row, k, most); }
};

TYPED_TEST(FunctorAlongAxes, TakesStructsReducersTagsAndEmptyAxes) {
  using Rows = Kokkos::MDRangePolicy<TypeParam, Kokkos::Rank<2>>;
  const Kokkos::View<Range*, TypeParam> ranges("ranges", 2);
  stiva::parallel_reduce(Rows({1, 5}, {3, 9005}), axes<1>, Ranges(), ranges);
  EXPECT_THAT(values_of(ranges), ElementsAre(Range{105, 90'000}, Range{205, 90'000}));
  stiva::parallel_reduce(Rows({1, 5}, {3, 5}), axes<1>, Ranges(), ranges);
  EXPECT_THAT(values_of(ranges), testing::Each(Range{1000, 0}));

  const Kokkos::View<double*, TypeParam> most("most", 3);
  stiva::parallel_reduce("most", Kokkos::MDRangePolicy<TypeParam, Kokkos::Rank<2>, Tagged>({2, 1}, {50, 4}),
                         axes<0>, Ranges(), each<Kokkos::Max<double>>(most));
  EXPECT_THAT(values_of(most), ElementsAre(-3, -4, -5));
}

TYPED_TEST(FunctorAlongAxes, RefusesABadOutputBeforeAnyKernel) {
  const Kokkos::MDRangePolicy<TypeParam, Kokkos::Rank<2>> rows({0, 0}, {3, 4});
  const Kokkos::View<double*, TypeParam> out("out", 4);
  const Kokkos::View<double*, Kokkos::LayoutStride, TypeParam> one_place(out.data(),
                                                                         Kokkos::LayoutStride(3, 0));
  const ToolsLog log = log_tools([&] {
    EXPECT_THAT([&] { stiva::parallel_reduce("rows", rows, axes<1>, Greatest(), out); },
                throws<std::invalid_argument>("the policy of \"rows\"", "reduces to 3", "\"out\""));
    EXPECT_THAT([&] { stiva::parallel_reduce("rows", rows, axes<1>, Greatest(), one_place); },
                throws<std::invalid_argument>("stiva::parallel_reduce"));
  });
  EXPECT_THAT(log.kernels, testing::IsEmpty());
}

template <class Exec>
struct WeightedRows {
  Kokkos::View<double*, Exec> x;
  Kokkos::View<int, Exec> calls{"calls"};

  KOKKOS_FUNCTION void operator()(int row, int k, double& sum) const {
    sum += x(k) * (row % 5 + 1);
    Kokkos::atomic_inc(&calls());
  }
};

template <class Exec, class Run>
void check_weighted_rows(Random& random, std::int64_t longest, const Run& run) {
  for (int round = 0; round < 30 && !testing::Test::HasFailure(); ++round) {
    const RandomSegments input(random, 2 + (round % 4 == 0 ? longest : any_length(random, longest)));
    if (input.count() == 0) continue;
    std::vector<double> expected = input.sums();
    for (std::size_t row = 0; row < expected.size(); ++row) expected[row] *= static_cast<double>(row % 5 + 1);
    const WeightedRows<Exec> functor{view_of<Exec>(input.values)};
    const auto out = view_of<Exec>(std::vector<double>(input.count(), 0.5));
    run(view_of<Exec>(input.offsets), functor, out);
    EXPECT_TRUE(values_of(out) == expected) << "round " << round;
    EXPECT_EQ(value_of(functor.calls), input.offsets.back() - input.offsets.front());
  }
}

STIVA_BACKEND_SUITE(FunctorBySegment);

TYPED_TEST(FunctorBySegment, MatchesASerialLoop) {
  Random random(2);
  check_weighted_rows<TypeParam>(random, longest_input<TypeParam>(3'000'000, 100'000),
                                 [](const auto& offsets, const auto& functor, const auto& out) {
                                   stiva::parallel_reduce("rows", TypeParam(), segments(offsets), functor,
                                                          out);
                                 });
}

TYPED_TEST(FunctorBySegment, MatchesASerialLoopInTeams) {
  namespace reduction = detail::reduction;
  Random random(3);
  const TypeParam exec;
  check_weighted_rows<TypeParam>(
      random, longest_for_teams<TypeParam>(), [&](const auto& offsets, const auto& functor, const auto& out) {
        const auto rules = reduction::rules_for_each<void>(functor, out);
        using Terms = reduction::FunctorTerms<std::remove_const_t<decltype(rules)>, int>;
        detail::Launcher launcher(exec, any_machine<TypeParam>(random));
        reduction::reduce_segments_on_device(
            "rows", launcher,
            reduction::SegmentJob<Terms, int>{{rules},
                                              {detail::sequence_of(offsets), reduction::unknown_count},
                                              detail::sequence_of(out),
                                              {}});
      });
}

TYPED_TEST(FunctorBySegment, TakesStructsAndReducersAndNeitherAllocatesNorWaits) {
  const TypeParam exec = new_instance<TypeParam>();
  const auto by = segments(view_of<TypeParam>(std::vector{2, 4, 4, 50'004}));
  const Kokkos::View<Range*, TypeParam> ranges("ranges", 3);
  const Kokkos::View<double*, TypeParam> most("most", 3);
  const auto run = [&] {
    stiva::parallel_reduce(exec, by, Ranges(), ranges);
    stiva::parallel_reduce("most", exec, by, Greatest(), each<Kokkos::Max<double>>(most));
  };
  run();
  const ToolsLog log = log_tools(run);
  EXPECT_THAT(values_of(ranges), ElementsAre(Range{2, 20}, Range{1000, 0}, Range{204, 500'000}));
  EXPECT_THAT(values_of(most), ElementsAre(-2, Kokkos::reduction_identity<double>::max(), -6));
  EXPECT_THAT(log.kernels, testing::Contains("most"));
  EXPECT_THAT(log.allocations, testing::IsEmpty());
  EXPECT_THAT(log.fences, testing::IsEmpty());
}

TYPED_TEST(FunctorBySegment, NamesBadOffsets) {
  const Kokkos::View<double*, TypeParam> out("out", 2);
  const auto with = [&](const std::vector<int>& offsets) {
    return [=] {
      stiva::parallel_reduce("rows", TypeParam(), segments(view_of<TypeParam>(offsets)), Greatest(), out);
    };
  };
  EXPECT_THAT(with({0, 1}), throws<std::invalid_argument>("must be one more", "\"out\""));
  expect_fault<TypeParam>("\"rows\": offset 2 is 3, which is less than the one before", with({0, 5, 3}));
  expect_fault<TypeParam>("offset 0 is -1, which is not an index", with({-1, 2, 3}));
}

}  // namespace
}  // namespace stiva::test
