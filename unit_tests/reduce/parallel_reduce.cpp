// SPDX-License-Identifier: Apache-2.0
#include <array>
#include <cstdint>
#include <vector>

#include <stiva/parallel_reduce.hpp>

#include "support/backends.hpp"
#include "support/tools_log.hpp"
#include "support/views.hpp"

namespace stiva::test {
namespace {

template <class Exec>
struct AddIndex {
  using execution_space = Exec;
  KOKKOS_FUNCTION void operator()(std::int64_t i, double& total) const { total += static_cast<double>(i); }
};

template <class Exec>
struct AddOne {
  using execution_space = Exec;
  KOKKOS_FUNCTION void operator()(std::size_t, double& total) const { total += 1; }
};

struct Shorts {
  std::int16_t a = 0, b = 0, c = 0;
  KOKKOS_FUNCTION void operator+=(const Shorts& other) { a += other.a, b += other.b, c += other.c; }
};

/// Its identity comes from its constructor, and is not zero.
struct Smallest {
  int value = 1 << 30;
  KOKKOS_FUNCTION void operator+=(const Smallest& other) {
    value = other.value < value ? other.value : value;
  }
};

struct Tagged {
  struct Highest {};
  struct Plain {};
  KOKKOS_FUNCTION void operator()(Highest, int i, int j, int& most) const { join(Highest(), most, -i - j); }
  KOKKOS_FUNCTION void init(Highest, int& most) const { most = -1'000'000; }
  KOKKOS_FUNCTION static void join(const Highest&, int& most, const int& other) {
    most = other > most ? other : most;
  }
  KOKKOS_FUNCTION void final(Highest, int& most) const { most *= 10; }
  KOKKOS_FUNCTION void operator()(Plain, int, int, int& count) const { ++count; }
};

/// The members of the functor must give way to those of a reducer.
struct WithMembers {
  KOKKOS_FUNCTION void operator()(int i, double& most) const { most = i > most ? i : most; }
  KOKKOS_FUNCTION void init(double& most) const { most = 0; }
  KOKKOS_FUNCTION void join(double& most, const double& other) const { most = other > most ? other : most; }
  KOKKOS_FUNCTION void final(double& most) const { most += 0.5; }
};

struct Histogram {
  using value_type = int[];
  int value_count = 3;
  KOKKOS_FUNCTION void operator()(int i, int* counts) const { ++counts[i % 3]; }
};

template <class Exec>
Shorts add_shorts() {
  Shorts total{9, 9, 9};
  stiva::parallel_reduce(
      Kokkos::RangePolicy<Exec>(0, 100), KOKKOS_LAMBDA(int, Shorts& partial) { partial += Shorts{1, 2, 3}; },
      total);
  return total;
}

template <class Exec>
int find_smallest() {
  Smallest found;
  stiva::parallel_reduce(
      Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2>>({3, 4}, {300, 400}),
      KOKKOS_LAMBDA(int i, int j, Smallest& partial) { partial += Smallest{i * j}; }, found);
  return found.value;
}

template <class Exec>
void check_combined() {
  using Where = Kokkos::MinLoc<double, int>;
  Where::value_type lowest;
  std::int64_t count = 99;
  const Kokkos::View<float, Exec> in_view("in view");
  stiva::parallel_reduce(
      "combined", Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2>>({0, 0}, {300, 200}),
      KOKKOS_LAMBDA(int i, int j, Where::value_type& low, std::int64_t& points, float& halves) {
        const double height = (i - 70) * (i - 70) + (j - 9) * (j - 9);
        if (height < low.val) low = {height, 1000 * i + j};
        ++points;
        halves += 0.5F;
      },
      Where(lowest), count, in_view);
  EXPECT_EQ(lowest.loc, 70'009);
  EXPECT_EQ(count, 60'000);
  EXPECT_EQ(value_of(in_view), 30'000);
}

template <class Exec, Kokkos::Iterate Order>
void check_each_point_is_visited_once(const std::array<int, 3>& extents) {
  using Policy = Kokkos::MDRangePolicy<Exec, Kokkos::Rank<3, Order, Order>, Kokkos::IndexType<int>>;
  const int rows = extents[1], columns = extents[2];
  const Kokkos::View<int*, Exec> visits("visits", extents[0] * rows * columns);
  double count = 99;
  stiva::parallel_reduce(
      Policy({-2, 0, 5}, {extents[0] - 2, rows, columns + 5}),
      KOKKOS_LAMBDA(int i, int j, int k, double& total) {
        total += ++visits(((i + 2) * rows + j) * columns + k - 5);
      },
      count);
  EXPECT_EQ(count, visits.size());
  EXPECT_EQ(values_of(visits), std::vector(visits.size(), 1));
}

template <class Exec>
int count_teams() {
  int teams = 0;
  stiva::parallel_reduce(
      Kokkos::TeamPolicy<Exec>(7, 1),
      KOKKOS_LAMBDA(const typename Kokkos::TeamPolicy<Exec>::member_type&, int& count) { ++count; }, teams);
  return teams;
}

/// Kokkos 4 passes over this join, and Kokkos 5 does not.
struct JoinsByValue : AddOne<DefaultExec> {
  [[maybe_unused]] KOKKOS_FUNCTION void join(double& total, double other) const { total += other; }
};

using detail::Obstacle;
namespace obstacles = detail::obstacles;
using detail::reduction::obstacle_in_types;
static_assert(obstacle_in_types<Kokkos::RangePolicy<>, AddOne<DefaultExec>, double>().empty());
static_assert(obstacle_in_types<Kokkos::RangePolicy<>, WithMembers, Kokkos::Max<double>>().empty());
static_assert(
    obstacle_in_types<Kokkos::MDRangePolicy<Kokkos::Rank<2>, Tagged::Highest>, Tagged, int>().empty());
static_assert(obstacle_in_types<Kokkos::RangePolicy<>, JoinsByValue, double>() == obstacles::members);
static_assert(obstacle_in_types<Kokkos::RangePolicy<>, Histogram, int[3]>() ==
              (is_device<DefaultExec> ? Obstacle() : obstacles::no_gain));

STIVA_BACKEND_SUITE(Functors);

TYPED_TEST(Functors, TakesCountsAndRangesWithOrWithoutALabel) {
  const AddIndex<TypeParam> functor;
  for (const int count : {100'003, 0, 1, 257, 3'000'001}) {
    const double expected = count * (count - 1.0) / 2;
    double total = 99;
    stiva::parallel_reduce(count, functor, total);
    EXPECT_EQ(total, expected);
    stiva::parallel_reduce("label", count, functor, total);
    EXPECT_EQ(total, expected);
    stiva::parallel_reduce(Kokkos::RangePolicy<TypeParam, Kokkos::IndexType<int>>(-count, 1), functor, total);
    EXPECT_EQ(total, -expected - count);
  }
}

TYPED_TEST(Functors, CountsPastThirtyTwoBits) {
  for (const std::size_t count : {(std::size_t{1} << 31) - 1, (std::size_t{1} << 32) + 1}) {
    double total = 0;
    stiva::parallel_reduce(count, AddOne<TypeParam>(), total);
    EXPECT_EQ(total, static_cast<double>(count));
  }
}

TYPED_TEST(Functors, AResultInAViewDoesNotWait) {
  const Kokkos::View<double, TypeParam> result("result");
  const auto run = [&] { stiva::parallel_reduce("mine", 100'000, AddOne<TypeParam>(), result); };
  for (int round = 0; round < 3; ++round) run();
  const ToolsLog log = log_tools(run);
  EXPECT_THAT(log.kernels, testing::ElementsAre("mine"));
  EXPECT_THAT(log.fences, testing::IsEmpty());
  EXPECT_THAT(log.allocations, testing::IsEmpty());
  EXPECT_EQ(value_of(result), 100'000);
}

struct AddInverse {
  KOKKOS_FUNCTION void operator()(int i, double& total) const { total += 1.0 / (i + 1); }
};

TYPED_TEST(Functors, GivesTheSameBitsWithoutALabelWhileAToolIsLoaded) {
  const Kokkos::RangePolicy<TypeParam> range(0, 1'000'000);
  double alone = 0, watched = 0;
  stiva::parallel_reduce(range, AddInverse(), alone);
  const ToolsLog log = log_tools([&] { stiva::parallel_reduce(range, AddInverse(), watched); });
  EXPECT_EQ(watched, alone);
  EXPECT_THAT(log.kernels, testing::Contains(testing::HasSubstr("AddInverse")));
}

TYPED_TEST(Functors, TakesOddValueTypes) {
  const Shorts total = add_shorts<TypeParam>();
  EXPECT_EQ((std::array<int, 3>{total.a, total.b, total.c}), (std::array{100, 200, 300}));
  EXPECT_EQ(find_smallest<TypeParam>(), 12);
}

TYPED_TEST(Functors, UsesTheMembersOfTheTag) {
  int result = 0;
  stiva::parallel_reduce(
      Kokkos::MDRangePolicy<TypeParam, Kokkos::Rank<2>, Tagged::Highest>({1, 2}, {300, 300}), Tagged(),
      result);
  EXPECT_EQ(result, -30);
  stiva::parallel_reduce(Kokkos::MDRangePolicy<TypeParam, Kokkos::Rank<2>, Tagged::Highest>({1, 2}, {1, 3}),
                         Tagged(), result);
  EXPECT_EQ(result, -10'000'000);
  stiva::parallel_reduce(Kokkos::MDRangePolicy<TypeParam, Kokkos::Rank<2>, Tagged::Plain>({0, 0}, {300, 300}),
                         Tagged(), result);
  EXPECT_EQ(result, 90'000);
}

TYPED_TEST(Functors, AReducerOverridesTheFunctorsMembers) {
  const Kokkos::RangePolicy<TypeParam> policy(0, 100'000);
  double most = 0;
  stiva::parallel_reduce(policy, WithMembers(), most);
  EXPECT_EQ(most, 99'999.5);
  stiva::parallel_reduce(policy, WithMembers(), Kokkos::Max<double>(most));
  EXPECT_EQ(most, 99'999);
  stiva::parallel_reduce(Kokkos::RangePolicy<TypeParam>(5, 5), WithMembers(), Kokkos::Max<double>(most));
  EXPECT_EQ(most, Kokkos::reduction_identity<double>::max());
}

TYPED_TEST(Functors, CombinesReducersVariablesAndViews) { check_combined<TypeParam>(); }

TYPED_TEST(Functors, VisitsEachPointOfABoxOnce) {
  for (const std::array<int, 3>& extents :
       std::vector<std::array<int, 3>>{{1, 1, 1}, {4, 0, 4}, {3, 5, 40'001}, {40'001, 3, 2}, {67, 131, 71}}) {
    check_each_point_is_visited_once<TypeParam, Kokkos::Iterate::Left>(extents);
    check_each_point_is_visited_once<TypeParam, Kokkos::Iterate::Right>(extents);
  }
}

TYPED_TEST(Functors, TakesTeamsAndArrays) {
  EXPECT_EQ(count_teams<TypeParam>(), 7);
  int counts[3] = {};
  stiva::parallel_reduce(Kokkos::RangePolicy<TypeParam>(0, 10), Histogram(), counts);
  EXPECT_THAT(counts, testing::ElementsAre(4, 3, 3));
}

TYPED_TEST(Functors, FindsAVariableWhoseReducerNamesTheDevice) {
  if (is_device<TypeParam> && !is_native()) GTEST_SKIP() << "needs pointer queries";
  double most = 0;
  stiva::parallel_reduce(Kokkos::RangePolicy<TypeParam>(0, 100'000), WithMembers(),
                         Kokkos::Max<double, TypeParam>(most));
  EXPECT_EQ(most, 99'999);

  const Kokkos::View<double, TypeParam> there("there");
  stiva::parallel_reduce(Kokkos::RangePolicy<TypeParam>(0, 500), WithMembers(),
                         Kokkos::Max<double, TypeParam>(*there.data()));
  EXPECT_EQ(value_of(there), 499);
}

TYPED_TEST(Functors, WaitsWithAFenceWhenChecked) {
  if (!is_device<TypeParam> || !detail::settings().check) GTEST_SKIP() << "needs a GPU and STIVA_CHECK=1";
  double total = 0;
  const ToolsLog log = log_tools([&] { stiva::parallel_reduce("mine", 100, AddOne<TypeParam>(), total); });
  EXPECT_THAT(log.fences, testing::Contains("stiva::parallel_reduce"));
}

struct AddNothing {
  using value_type = int;
  KOKKOS_FUNCTION void final(int& /*total*/) const {}
  KOKKOS_FUNCTION void operator()(int /*index*/, int& /*total*/) const {}
};

TEST(FunctorTrace, SaysOnceForEachLabelWhyKokkosHasACall) {
  testing::internal::CaptureStderr();
  for (const char* label : {"a\n", "b", "a\n"}) stiva::parallel_reduce(label, 1, AddNothing());
  const std::string why = " goes to Kokkos: it has no argument for the result\n";
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            detail::settings().trace
                ? "stiva: parallel_reduce \"a\\n\"" + why + "stiva: parallel_reduce \"b\"" + why
                : "");
}

}  // namespace
}  // namespace stiva::test
