// SPDX-License-Identifier: Apache-2.0
// The profiler's table of fence names, against the fences of the Kokkos at hand.
#include <algorithm>
#include <string>
#include <vector>

#include "profiler/format/fence_names.hpp"
#include "support/backends.hpp"
#include "support/tools_log.hpp"

namespace stiva::test {
namespace {

using profiler::FenceCause;
using testing::Each;
using testing::IsEmpty;
using testing::SizeIs;

STIVA_BACKEND_SUITE(FenceNames);

std::vector<std::string> with_cause(FenceCause cause, std::vector<std::string> fences) {
  std::erase_if(fences, [&](const std::string& fence) { return profiler::cause_of(fence) != cause; });
  return fences;
}

/// The fences of `work`, before and after the one allocation or free that it reports.
struct Sides {
  std::vector<std::string> before, after;
  int events = 0;
};

template <class Work>
Sides sides_of(const Work& work) {
  namespace tools = Kokkos::Tools::Experimental;
  static Sides seen;
  seen = {};
  const tools::EventSet others = tools::get_callbacks();
  const auto count = [](Kokkos::Tools::SpaceHandle, const char* label, const void*, std::uint64_t) {
    if (!is_kokkos_overhead(label)) ++seen.events;
  };
  tools::set_allocate_data_callback(count);
  tools::set_deallocate_data_callback(count);
  tools::set_begin_fence_callback([](const char* name, std::uint32_t, std::uint64_t*) {
    if (!is_kokkos_overhead(name)) (seen.events == 0 ? seen.before : seen.after).emplace_back(name);
  });
  work();
  tools::set_callbacks(others);
  return seen;
}

struct Constructed {
  int value = 1;
};

template <class View>
void expect_fences_to_go_to_the_view() {
  SCOPED_TRACE(View::memory_space::name());
  View view("warm-up", 100);
  view = {};
  const Sides made = sides_of([&] { view = View("view", 100); });
  const Sides freed = sides_of([&] { view = {}; });
  for (const Sides& sides : {made, freed}) {
    EXPECT_EQ(sides.events, 1);
    EXPECT_EQ(with_cause(FenceCause::NextView, sides.before), sides.before);
    EXPECT_EQ(with_cause(FenceCause::PreviousView, sides.after), sides.after);
  }
  EXPECT_EQ(std::ranges::count_if(made.after, profiler::is_view_initialization), 1);
}

template <class Exec, class Space>
void expect_fences_to_go_to_views_in() {
  if constexpr (Kokkos::SpaceAccessibility<Exec, Space>::accessible) {
    expect_fences_to_go_to_the_view<Kokkos::View<double*, Kokkos::Device<Exec, Space>>>();
    expect_fences_to_go_to_the_view<Kokkos::View<Constructed*, Kokkos::Device<Exec, Space>>>();
  }
}

TYPED_TEST(FenceNames, EachFenceOfAViewPointsToItsAllocationOrFree) {
  expect_fences_to_go_to_views_in<TypeParam, typename TypeParam::memory_space>();
#ifdef KOKKOS_HAS_SHARED_SPACE
  expect_fences_to_go_to_views_in<TypeParam, Kokkos::SharedSpace>();
#endif
#ifdef KOKKOS_HAS_SHARED_HOST_PINNED_SPACE
  expect_fences_to_go_to_views_in<TypeParam, Kokkos::SharedHostPinnedSpace>();
#endif
}

struct Ones {
  KOKKOS_FUNCTION void operator()(int /*index*/, int& count) const { ++count; }
  KOKKOS_FUNCTION void operator()(int /*index*/, int& first, int& second) const {
    ++first;
    ++second;
  }
};

TYPED_TEST(FenceNames, AReductionThatWaitsCountsOnce) {
  const Kokkos::RangePolicy<TypeParam> policy(0, 100);
  const Kokkos::View<int, typename TypeParam::memory_space> in_view("result");
  int first = 0, second = 0;
  const auto waits = [](const auto& work) { return with_cause(FenceCause::Result, log_tools(work).fences); };
  EXPECT_THAT(waits([&] { Kokkos::parallel_reduce(policy, Ones{}, first); }), SizeIs(1));
  EXPECT_THAT(waits([&] { Kokkos::parallel_reduce("sum", policy, Ones{}, first); }), SizeIs(1));
  EXPECT_THAT(waits([&] { Kokkos::parallel_reduce(policy, Ones{}, Kokkos::Sum<int>(first)); }), SizeIs(1));
  EXPECT_THAT(waits([&] { Kokkos::parallel_reduce(policy, Ones{}, first, second); }), SizeIs(1));
  EXPECT_THAT(waits([&] { Kokkos::parallel_reduce(policy, Ones{}, in_view); }), IsEmpty());
  policy.space().fence();
}

struct Counting {
  KOKKOS_FUNCTION void operator()(int /*index*/, int& count, bool /*is_final*/) const { ++count; }
};

TYPED_TEST(FenceNames, AScanThatWaitsCountsOnce) {
  const Kokkos::RangePolicy<TypeParam> policy(0, 100);
  int total = 0;
  const ToolsLog log = log_tools([&] { Kokkos::parallel_scan("count", policy, Counting{}, total); });
  EXPECT_THAT(with_cause(FenceCause::Result, log.fences), SizeIs(1));
}

TYPED_TEST(FenceNames, AProgramsOwnFencesHaveNoCause) {
  const ToolsLog log = log_tools([] {
    TypeParam().fence();
    Kokkos::fence();
  });
  EXPECT_THAT(log.fences, SizeIs(testing::Ge(2)));
  EXPECT_THAT(log.fences, Each(testing::ResultOf(profiler::cause_of, FenceCause::Other)));
  EXPECT_THAT(log.fences, Each(testing::Truly(profiler::is_unnamed_fence)));
}

}  // namespace
}  // namespace stiva::test
