// SPDX-License-Identifier: Apache-2.0
// Kokkos' own names, in a file that is built with the drop-in. Every test also holds under STIVA_DROP_IN=0.
#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/streams.hpp"
#include "support/tools_log.hpp"
#include "support/views.hpp"

namespace stiva::test {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr int count = 1 << 17;

/// How many of the calls in `work` Stiva took, and how many it left to Kokkos.
template <class Work>
std::pair<std::size_t, std::size_t> ways_of(const Work& work) {
  const auto totals = [] {
    std::pair<std::size_t, std::size_t> sum;
    for (const detail::CallRecord& record : detail::recorded_calls())
      (record.obstacle.empty() ? sum.first : sum.second) += record.calls;
    return sum;
  };
  const auto before = totals();
  work();
  const auto after = totals();
  return {after.first - before.first, after.second - before.second};
}

std::pair<std::size_t, std::size_t> ways(std::size_t taken, std::size_t left) {
  return detail::settings().drop_in ? std::pair(taken, left) : std::pair<std::size_t, std::size_t>();
}

template <class Exec>
struct Ones {
  using execution_space = Exec;
  KOKKOS_FUNCTION void operator()(int /*i*/, double& sum) const { sum += 1; }
};

template <class Exec>
struct Counter {
  using execution_space = Exec;
  Kokkos::View<int, Exec> last{"last"};

  KOKKOS_FUNCTION void operator()(int i, int& sum, bool is_final) const {
    if (is_final && i == count - 1) last() = sum;
    ++sum;
  }
};

struct OnesAndIndices {
  KOKKOS_FUNCTION void operator()(int i, double& sum, int& most) const {
    sum += 1;
    most = Kokkos::max(most, i);
  }
};

template <class Exec>
struct Rows {
  using Member = typename Kokkos::TeamPolicy<Exec>::member_type;
  KOKKOS_FUNCTION void operator()(const Member& team, int& total) const {
    int row = 0, scanned = 0;
    Kokkos::parallel_reduce(Kokkos::TeamThreadRange(team, 5), [](int, int& sum) { ++sum; }, row);
    Kokkos::parallel_scan(Kokkos::TeamThreadRange(team, 3), [](int, int& sum, bool) { ++sum; }, scanned);
    Kokkos::single(Kokkos::PerTeam(team), [&] { total += row + scanned; });
  }
};

/// Calls `check` with each way of starting a loop of `count` indices.
template <class Exec, class Check>
void for_each_start(const Check& check) {
  const Kokkos::RangePolicy<Exec> policy(0, count);
  const std::size_t size = count;
  check(policy);
  check("label", policy);
  check(size);
  check(std::string("label"), size);
  check("label", count);
}

STIVA_BACKEND_SUITE(Overloads);

TYPED_TEST(Overloads, TakeEveryFormOfAReduction) {
  for_each_start<TypeParam>([](const auto&... start) {
    double variable = 0, reduced = 0;
    const Kokkos::View<double, TypeParam> view("view");
    EXPECT_EQ(ways_of([&] {
                Kokkos::parallel_reduce(start..., Ones<TypeParam>(), variable);
                Kokkos::parallel_reduce(start..., Ones<TypeParam>(), view);
                Kokkos::parallel_reduce(start..., Ones<TypeParam>(), Kokkos::Sum<double>(reduced));
              }),
              ways(3, 0));
    EXPECT_THAT((std::vector{variable, reduced, value_of(view)}), Each(count));
  });
}

TEST(Overloads, TakeSeveralResults) {
  for_each_start<DefaultExec>([](const auto&... start) {
    double sum = 0;
    int most = 0;
    EXPECT_EQ(
        ways_of([&] { Kokkos::parallel_reduce(start..., OnesAndIndices(), sum, Kokkos::Max<int>(most)); }),
        is_device<DefaultExec> ? ways(1, 0) : ways(0, 1));
    EXPECT_EQ(sum, count);
    EXPECT_EQ(most, count - 1);
  });
}

TYPED_TEST(Overloads, TakeEveryFormOfAScan) {
  for_each_start<TypeParam>([](const auto&... start) {
    const Counter<TypeParam> counter{};
    int total = 0;
    const auto expected = is_device<TypeParam> ? ways(1, 0) : ways(0, 1);
    EXPECT_EQ(ways_of([&] { Kokkos::parallel_scan(start..., counter); }), expected);
    EXPECT_EQ(value_of(counter.last), count - 1);
    EXPECT_EQ(ways_of([&] { Kokkos::parallel_scan(start..., counter, total); }), expected);
    EXPECT_EQ(total, count);
  });
}

TYPED_TEST(Overloads, TakeAGpusTeamsAndLeaveTheCallsInsideThemToKokkos) {
  int total = 0;
  const Kokkos::TeamPolicy<TypeParam> teams(10, Kokkos::AUTO);
  EXPECT_EQ(ways_of([&] { Kokkos::parallel_reduce("rows", teams, Rows<TypeParam>(), total); }),
            is_device<TypeParam> && detail::reduction::HasPlainTeams<Kokkos::TeamPolicy<TypeParam>>
                ? ways(1, 0)
                : ways(0, 1));
  EXPECT_EQ(total, 80);
}

TYPED_TEST(Overloads, ShowToolsKokkosKindsAndNames) {
  const auto work = [](const auto& reduce, const auto& scan) {
    const Kokkos::RangePolicy<TypeParam> policy(0, count);
    const Counter<TypeParam> counter{};
    const ToolsLog log = log_tools([&] {
      double sum = 0;
      int total = 0;
      for (const char* label : {"", "named"}) {
        reduce(label, policy, Ones<TypeParam>(), sum);
        scan(label, policy, counter, total);
      }
    });
    return std::pair(log.kernels, log.kernel_kinds);
  };
  const auto ours = work([](auto&&... arguments) { Kokkos::parallel_reduce(arguments...); },
                         [](auto&&... arguments) { Kokkos::parallel_scan(arguments...); });
  EXPECT_THAT(ours.first,
              ElementsAre(testing::HasSubstr("Ones"), testing::HasSubstr("Counter"), "named", "named"));
  EXPECT_THAT(ours.first, Each(testing::Not(testing::HasSubstr("detail"))));
  EXPECT_THAT(ours.second, ElementsAre("reduce", "scan", "reduce", "scan"));
}

TYPED_TEST(Overloads, TakeLargeCopiesAndFillsWithGapsOrAnotherLayout) {
  constexpr int n = 1100;
  const TypeParam exec;
  const Kokkos::View<int**, Kokkos::LayoutLeft, TypeParam> left("left", n, n), same("same", n, n);
  const Kokkos::View<int**, Kokkos::LayoutRight, TypeParam> right("right", n, n);
  const auto interior = Kokkos::subview(left, std::pair(1, n), std::pair(0, n - 1));
  EXPECT_EQ(ways_of([&] {
              Kokkos::deep_copy(interior, 1);
              Kokkos::deep_copy(right, left);
              Kokkos::deep_copy(exec, interior, 2);
              Kokkos::deep_copy(exec, left, right);
            }),
            ways(4, 0));
  EXPECT_EQ(ways_of([&] {
              Kokkos::deep_copy(same, left);
              Kokkos::deep_copy(Kokkos::subview(same, std::pair(0, 1), std::pair(0, 2)), 3);
            }),
            ways(0, 2));
  std::vector<int> expected(std::size_t{n} * n);
  for (int j = 0; j < n - 1; ++j)
    for (int i = 1; i < n; ++i) expected[i + j * n] = 1;
  expected[0] = expected[n] = 3;
  EXPECT_TRUE(values_of(same) == expected);
}

TYPED_TEST(Overloads, LeaveToKokkosTheCopiesThatStivaRefuses) {
  const Kokkos::View<int**, Kokkos::LayoutLeft, TypeParam> grid("grid", 400, 4000);
  Kokkos::deep_copy(grid, 5);
  const auto rows = [&](int first) {
    return Kokkos::subview(grid, std::pair(first, first + 300), Kokkos::ALL);
  };
  EXPECT_EQ(ways_of([&] { Kokkos::deep_copy(rows(0), rows(1)); }), ways(0, 1));
  EXPECT_THAT(values_of(grid), Each(5));
}

TYPED_TEST(Overloads, CopyToAndFromTheHostInEveryForm) {
  const TypeParam exec;
  const auto one = holding(Kokkos::View<int, TypeParam>("one"), {7});
  const Kokkos::View<int, Kokkos::HostSpace> near("near"), after("after");
  int variable = 0, later = 0;
  const auto counted = ways_of([&] {
    Kokkos::deep_copy(variable, one);
    Kokkos::deep_copy(near, one);
    Kokkos::deep_copy(exec, later, one);
    Kokkos::deep_copy(exec, after, one);
  });
  exec.fence();
  EXPECT_THAT((std::vector{variable, near(), later, after()}), Each(7));
  EXPECT_EQ(counted.first + counted.second, ways(is_device<TypeParam> ? 4 : 0, 0).first);

  for (const int length : {3, 3'000'001}) {
    const Kokkos::View<int*, TypeParam> far("far", length);
    const Kokkos::View<int*, Kokkos::HostSpace> sent("sent", length), back("back", length);
    std::iota(sent.data(), sent.data() + length, 1);
    Kokkos::deep_copy(far, sent);
    Kokkos::deep_copy(back, far);
    EXPECT_TRUE(std::equal(sent.data(), sent.data() + length, back.data()));
    EXPECT_THROW(Kokkos::deep_copy(Kokkos::subview(back, std::pair(0, 2)), far), std::runtime_error);
  }
}

TYPED_TEST(Overloads, LeaveANewViewItsLabelItsZerosAndItsWait) {
  Kokkos::View<int*, TypeParam> kept("kept", 100);
  Kokkos::resize(kept, 200);
  EXPECT_EQ(kept.label(), "kept");
  EXPECT_THAT(values_of(kept), Each(0));
  const ToolsLog log = log_tools([&] { kept = {}; });
  EXPECT_THAT(log.frees, ElementsAre("kept"));

  const TypeParam usual;
  Hold hold(usual, std::chrono::milliseconds(50));
  const Kokkos::View<int*, TypeParam> bare(Kokkos::view_alloc("bare", Kokkos::WithoutInitializing), 100);
  EXPECT_FALSE(is_device<TypeParam> && hold.is_holding());
}

/// The hook is pushed before Stiva's, and so runs after it.
void reduce_in_the_last_hook() {
  static double total = 0;
  Kokkos::push_finalize_hook([] { Kokkos::parallel_reduce(count, Ones<DefaultExec>(), total); });
  double first = 0;
  Kokkos::parallel_reduce(count, Ones<DefaultExec>(), first);
  Kokkos::finalize();
  std::_Exit(total == count ? 0 : 1);
}

void reduce_first_in_a_hook() {
  static int runs = 0;
  static double total = 0;
  Kokkos::push_finalize_hook([] {
    ++runs;
    Kokkos::parallel_reduce(count, Ones<DefaultExec>(), total);
  });
  Kokkos::finalize();
  std::_Exit(total == count && runs == 1 ? 0 : 1);
}

TEST(OverloadsDeathTest, ServeAFinalizeHook) {
  EXPECT_EXIT(reduce_first_in_a_hook(), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(reduce_in_the_last_hook(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace stiva::test
