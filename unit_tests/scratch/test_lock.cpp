// SPDX-License-Identifier: Apache-2.0
// A lock's life, and the pool's figures.
#include <optional>
#include <sstream>

#include <stiva/deep_copy.hpp>
#include <stiva/detail/memory/workspace.hpp>

#include "helpers.hpp"

namespace stiva::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

STIVA_BACKEND_SUITE(Locks);

TYPED_TEST(Locks, WarmPathIsInvisibleToKokkos) {
  const TypeParam exec;
  const auto round = [&] {
    const ScratchLock scratch(exec);
    (void)scratch_view<double[1000]>(scratch, "a");
    (void)scratch_view<int[10][20]>(scratch, "b");
    (void)scratch_view<char*>(scratch, "chained", 3 * MiB);
    (void)make_buffer<float*>(exec, "c", 100);
  };
  trim();
  EXPECT_THAT(log_tools(round).allocations,
              testing::AllOf(testing::Not(IsEmpty()), testing::Each("stiva::block")));
  round();
  const Usage warm = usage<TypeParam>();
  const ToolsLog log = log_tools([&] {
    for (int i = 0; i < 1000; ++i) round();
  });
  EXPECT_THAT(log.fences, IsEmpty());
  EXPECT_THAT(log.kernels, IsEmpty());
  EXPECT_THAT(log.allocations, IsEmpty());
  EXPECT_THAT(log.frees, IsEmpty());
  EXPECT_EQ(usage<TypeParam>(), warm);
  EXPECT_EQ(warm.in_use, 0U);
}

TYPED_TEST(Locks, GrowingMovesNoView) {
  const TypeParam exec;
  Pool pool;
  pool.reserve(exec, 1024);
  const ScratchLock scratch(exec, pool);
  const auto first = scratch_view<double*>(scratch, "first", 100);
  count_up(exec, first.data(), 100, 0.0, 1.0);
  (void)scratch_filled<char*>(scratch, "more", 'x', 64 * MiB);
  const std::vector<double> values = values_of(first);
  EXPECT_EQ(std::accumulate(values.begin(), values.end(), 0.0), 4950);
}

TYPED_TEST(Locks, EndOutOfOrderSafely) {
  const TypeParam exec;
  const Pool pool;
  std::optional<ScratchLock<TypeParam>> older(std::in_place, exec, pool);
  (void)scratch_view<int*>(*older, std::string("older ") + "label", 100);
  const ScratchLock newer(exec, pool);
  const auto kept = scratch_filled<int*>(newer, std::string("newer ") + "label", 5, 100);
  older.reset();
  (void)scratch_filled<int*>(newer, "in the hole", 6, 100);
  EXPECT_THAT(values_of(kept), testing::Each(5));
  std::ostringstream report;
  pool.report_peak_usage(report);
  EXPECT_THAT(report.str(), testing::AllOf(HasSubstr("older label"), HasSubstr("newer label")));
  if (detail::settings().allocator == Allocator::Caching) {
    EXPECT_EQ(pool.usage<TypeParam>().out_of_order_releases, 1U);
  }
}

TYPED_TEST(Locks, AnOuterOneTakesWhileAnInnerOneLives) {
  const TypeParam exec;
  const ScratchLock outer(exec);
  ScratchView<TypeParam, int*> result;
  {
    const ScratchLock inner(exec);
    (void)scratch_view<int*>(inner, "temporary", 100);
    result = scratch_filled<int*>(outer, "result", 1, 100);
  }
  const ScratchLock later(exec);
  (void)scratch_filled<int*>(later, "later", 2, 1000);
  EXPECT_THAT(values_of(result), testing::Each(1));
}

template <class Exec>
struct Solver {
  ScratchLock<Exec> scratch;
  ScratchView<Exec, int*> work = scratch_view<int*>(scratch, "work", 10);

  KOKKOS_FUNCTION void operator()(int i) const { work(i) = 3; }
};

TYPED_TEST(Locks, MovesHandOverAndCopiesOwnNothing) {
  const auto in_use = [] { return usage<TypeParam>().in_use; };
  Solver<TypeParam> solver;
  Kokkos::parallel_for(Kokkos::RangePolicy<TypeParam>(0, 10), solver);
  EXPECT_THAT(values_of(solver.work), testing::Each(3));
  {
    const ScratchLock copy = solver.scratch;  // NOLINT(performance-unnecessary-copy-initialization)
    EXPECT_THAT([&] { (void)scratch_view<int*>(copy, "from a copy", 1); },
                throws<MisuseError>("from a copy"));
  }
  EXPECT_EQ(in_use(), 40U);

  ScratchLock<TypeParam> heir;
  (void)scratch_view<int*>(heir, "replaced", 1);
  heir = std::move(solver.scratch);
  EXPECT_EQ(in_use(), 40U);
  std::thread([&] { heir.release(); }).join();
  EXPECT_EQ(in_use(), 0U);
  (void)scratch_view<int*>(heir, "again", 2);
  EXPECT_EQ(in_use(), 8U);
  std::thread([last = std::move(heir)] {}).join();
  EXPECT_EQ(in_use(), 0U);
}

TYPED_TEST(Locks, KeepTheirPoolAliveAndApart) {
  using Space = typename TypeParam::memory_space;
  const Usage global = usage<Space>();
  std::optional<Pool> pool(std::in_place);
  pool->set_limit<Space>(4 * MiB);
  std::optional<ScratchLock<TypeParam>> scratch(std::in_place, TypeParam(), *pool);
  const auto view = scratch_filled<int*>(*scratch, "own", 4, 1000);
  EXPECT_THAT([&] { (void)scratch_view<char*>(*scratch, "big", 5 * MiB); },
              throws<OutOfMemory>("\"big\"", "4194304"));
  EXPECT_EQ(usage<Space>(), global);
  pool.reset();
  EXPECT_THAT(values_of(view), testing::Each(4));
  if (detail::settings().allocator == Allocator::Caching) {
    EXPECT_EQ(log_tools([&] { scratch.reset(); }).frees.size(), 1U);
  }
}

TYPED_TEST(Locks, WarmAtOnceAfterAReserveAndColdAfterATrim) {
  using Space = typename TypeParam::memory_space;
  const TypeParam exec;
  trim();
  EXPECT_EQ(usage<Space>().reserved, 0U);
  reserve<Space>(exec, 30'000'000);
  const std::size_t allocations = usage<Space>().upstream_allocations;
  ScratchLock scratch(exec);
  for (int i = 0; i < 3; ++i) (void)scratch_view<char*>(scratch, "third", 10'000'000);
  EXPECT_EQ(usage<Space>().upstream_allocations, allocations);
  trim(exec);
  EXPECT_GE(usage<Space>().reserved, 30'000'000U);
  scratch.release();
  trim(exec);
  EXPECT_EQ(usage<Space>().reserved, 0U);
}

TYPED_TEST(Locks, FillALimitAfterASmallReserve) {
  const TypeParam exec;
  Pool pool;
  pool.set_limit<TypeParam>(64 * MiB + 4096);  // with room for the gaps that a sanitizer gets
  pool.reserve(exec, 1'000'000);
  const ScratchLock scratch(exec, pool);
  for (int i = 0; i < 8; ++i) (void)scratch_view<char*>(scratch, "eighth", 8 * MiB);
  EXPECT_EQ(pool.usage<TypeParam>().in_use, 64 * MiB);
}

TYPED_TEST(Locks, GoOnAfterMemoryRunsOut) {
  const TypeParam exec;
  const Pool pool;
  ScratchLock scratch(exec, pool);
  const auto kept = scratch_filled<int*>(scratch, "kept", 8, 1000);
  // A device is really filled. A host would start killing processes first, so it gets one hopeless request.
  const std::size_t bytes = std::size_t{1} << (is_device<TypeParam> ? 32 : 50);
  {
    const ScratchLock greedy(exec, pool);
    const auto take_all = [&] {
      for (;;) (void)scratch_view<char*>(greedy, "greedy", bytes);
    };
    EXPECT_THAT(take_all, throws<OutOfMemory>("\"greedy\"", "run out"));
  }
  // What the first pool holds idle is freed for the global one.
  const ScratchLock next(exec);
  EXPECT_NE(scratch_view<char*>(next, "next", is_device<TypeParam> ? 2 * bytes : MiB).data(), nullptr);
  EXPECT_THAT(values_of(scratch_filled<int*>(next, "works", 9, 1000)), testing::Each(9));
  EXPECT_THAT(values_of(kept), testing::Each(8));
}

TYPED_TEST(Locks, GrowInsideAHostKernel) {
  if constexpr (is_device<TypeParam>) {
    GTEST_SKIP() << "a device's kernel cannot call the pool";
  } else {
    if (detail::settings().allocator == Allocator::Direct) GTEST_SKIP() << "each release fences";
    Pool pool;
    pool.set_limit<TypeParam>(64 * MiB);
    const TypeParam exec;
    Kokkos::parallel_for(Kokkos::RangePolicy<TypeParam>(exec, 0, 1), [&](int) {
      for (const std::size_t size : {2, 4, 40, 50}) {
        const ScratchLock scratch(exec, pool);
        scratch_view<char*>(scratch, "grows", size * MiB)(0) = 1;
      }
    });
    EXPECT_EQ(pool.usage<TypeParam>().upstream_allocations, 4U);
    EXPECT_LE(pool.usage<TypeParam>().reserved, 64 * MiB);
  }
}

TYPED_TEST(Locks, ShareTheLimitWithLargeWorkspaces) {
  const TypeParam exec;
  reset_peak();
  detail::Workspace<TypeParam>(exec).device(100);
  EXPECT_EQ(usage<TypeParam>().peak, 0U);
  detail::Workspace<TypeParam>(exec).device(4 * MiB);
  std::ostringstream report;
  report_peak_usage(report);
  EXPECT_THAT(report.str(), testing::AllOf(testing::ContainsRegex("stiva::workspace +1 +4.00 MiB"),
                                           testing::ContainsRegex("Small workspaces +Peak +Reserved")));
  set_limit<TypeParam>(2 * MiB);
  EXPECT_THROW(detail::Workspace<TypeParam>(exec).device(4 * MiB), OutOfMemory);
  set_limit<TypeParam>(no_limit);
}

TEST(Staging, IsCountedAndMakesDoWithLessUnderALimit) {
  if (!is_device<DefaultExec>) GTEST_SKIP() << "a host stages nothing";
  const DefaultExec exec;
  const Kokkos::View<int* [2], Kokkos::LayoutRight> pairs("pairs", 2 * MiB);
  count_up(exec, pairs.data(), pairs.size(), 0, 1);
  for (const std::size_t limit : {MiB, no_limit}) {
    const Kokkos::View<int*, Kokkos::HostSpace> firsts("firsts", 2 * MiB);
    set_limit(limit);
    reset_peak();
    stiva::deep_copy(exec, firsts, Kokkos::subview(pairs, Kokkos::ALL, 0));
    exec.fence();
    // With helper threads the copy goes in four pieces, and without them in one.
    if (limit == no_limit)
      EXPECT_THAT(usage().peak, testing::AnyOf(2 * MiB, 8 * MiB));
    else
      EXPECT_EQ(usage().peak, 0U);
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < firsts.size(); ++i) wrong += firsts(i) != static_cast<int>(2 * i) ? 1 : 0;
    EXPECT_EQ(wrong, 0U);
  }
}

TEST(Report, KeepsLabelsTextAndSumsUpTheSmallest) {
  const Pool pool;
  const ScratchLock<> scratch(pool);
  (void)scratch.view<char*>("two\nlines\x1b[0m", 3 * MiB);
  for (int i = 0; i < 30; ++i) (void)scratch.view<char*>(std::to_string(i), 100);
  std::ostringstream text;
  pool.report_peak_usage(text);
  EXPECT_THAT(text.str(), testing::AllOf(HasSubstr(": 3.00 MiB (3148728 bytes)"),
                                         HasSubstr("two\\nlines\\x1b[0m"), HasSubstr("(11 more labels)")));
}

TEST(GlobalReport, ShowsThePeakTheCopiesAndTheSizeToReserve) {
  reset_peak();
  reset_copy_counts();
  {
    const ScratchLock scratch;
    (void)scratch.view<char*>("flux", 3072);
  }
  detail::count_copies(detail::CopyDirection::ToHost, {1, 80});
  EXPECT_EQ(usage().peak, 3072U);
  EXPECT_EQ(copy_counts().to_host, (CopyCount{1, 80}));
  std::ostringstream report;
  report_peak_usage(report << std::hex);
  EXPECT_THAT(report.str(),
              testing::AllOf(HasSubstr("(3072 bytes)"), testing::ContainsRegex("flux +1 +3.00 KiB +100%"),
                             testing::ContainsRegex("to host +1 +80 B")));
}

}  // namespace
}  // namespace stiva::test
