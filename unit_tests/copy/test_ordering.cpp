// SPDX-License-Identifier: Apache-2.0
// What a copy waits for, and what it does not.
#include <stiva/deep_copy.hpp>
#include <stiva/host_access.hpp>

#include "support/int_views.hpp"
#include "support/streams.hpp"
#include "support/tools_log.hpp"

namespace stiva::test {
namespace {

using Pinned = Kokkos::SharedHostPinnedSpace;
constexpr std::chrono::milliseconds a_moment(20);

STIVA_BACKEND_SUITE(CopyOrdering);

TYPED_TEST(CopyOrdering, AHostSourceMayBeOverwrittenAtOnce) {
  if (!is_device<TypeParam>) GTEST_SKIP() << "a host has no stream to hold";
  const auto exec = new_instance<TypeParam>();
  const auto pageable = ints<Kokkos::HostSpace>("pageable", Values(1000));
  const auto pinned = ints<Pinned>("pinned", Values(1000));
  const auto device = ints<DefaultSpace>("device", Values(1000));
  const auto host = ints<Kokkos::HostSpace>("host", Values(1000));
  const auto check = [&](const auto& target, const Ints<Kokkos::HostSpace>& source, std::size_t step) {
    holding(target, Values(1000, 0));
    holding(source, Values(1000, 7));
    {
      const Hold hold(exec, a_moment);
      stiva::deep_copy(exec, every(target, step), every(source, step));
      std::fill_n(source.data(), 1000, 9);
    }
    const Values values = values_of(target);
    EXPECT_EQ(std::accumulate(values.begin(), values.end(), 0), 7000 / static_cast<int>(step));
  };
  for (const Ints<Kokkos::HostSpace>& source : {pageable, Ints<Kokkos::HostSpace>(pinned)}) {
    for (const std::size_t step : {1, 2}) {
      check(device, source, step);
      check(host, source, step);
    }
  }
}

TYPED_TEST(CopyOrdering, WorkOnTheHostComesAfterTheInstancesEarlierWork) {
  if (!is_device<TypeParam>) GTEST_SKIP() << "a host has no stream to hold";
  const auto exec = new_instance<TypeParam>();
  const auto device = ints<DefaultSpace>("device", counting(8));
  const auto check = [&](const auto& target) {
    const auto pinned = ints<Pinned>("pinned", Values(8, -1));
    const Hold hold(exec, a_moment);
    stiva::deep_copy(exec, pinned, device);
    stiva::deep_copy_and_wait(exec, target, every(Ints<Kokkos::HostSpace>(pinned), 2));
    EXPECT_EQ(values_of(target), (Values{0, 2, 4, 6}));
  };
  check(ints<Kokkos::HostSpace>("host", Values(4)));
  check(ints<DefaultSpace>("device", Values(4)));

  const auto pinned = ints<Pinned>("pinned", Values(8, -1));
  const Hold hold(exec, a_moment);
  stiva::deep_copy(exec, pinned, device);
  const auto values = read_on_host(exec, pinned);
  EXPECT_EQ(values.view()(7), 7);
}

TEST(CopyOrderingOnADevice, CopiesWithinItsReachDoNotWait) {
  if (!is_device<DefaultExec>) GTEST_SKIP() << "needs a device";
  if (detail::settings().check) GTEST_SKIP() << "checking the staging's guards waits";
  constexpr int count = 1 << 20;
  const auto exec = new_instance<DefaultExec>();
  const auto first = ints<Pinned>("first", Values(count));
  const auto second = ints<DefaultSpace>("second", Values(2 * count));
  const auto third = ints<DefaultSpace>("third", Values(count));
  const auto last = ints<Pinned>("last", Values(2 * count));
  const auto pass_on = [&] {
    stiva::deep_copy(exec, third, first);
    stiva::deep_copy(exec, every(second, 2), first);
    stiva::deep_copy(exec, third, every(second, 2));
    stiva::deep_copy(exec, every(last, 2), third);
  };
  pass_on();
  pass_on();
  holding(first, counting(count));
  Hold hold(exec);
  pass_on();
  EXPECT_TRUE(hold.is_holding());
  EXPECT_EQ(last(2 * count - 2), 0);
  hold.let_go();
  exec.fence();
  EXPECT_EQ(last(2 * count - 2), count - 1);
}

TYPED_TEST(CopyOrdering, OnceWarmNothingIsAllocatedOrFencedGlobally) {
  const TypeParam exec;
  const auto device = ints<DefaultSpace>("device", counting(1 << 17));
  const auto host = ints<Kokkos::HostSpace>("host", counting(1 << 17));
  const auto other = ints<Kokkos::HostSpace>("other", counting(1 << 17));
  const auto work = [&] {
    for (const std::size_t step : {1, 2}) {
      stiva::deep_copy(exec, every(device, step), every(host, step));
      stiva::deep_copy(exec, every(host, step), every(device, step));
      stiva::deep_copy(exec, every(other, step), every(host, step));
      const auto values = modify_on_host(exec, every(device, step));
    }
    EXPECT_EQ(stiva::read(exec, device, 5), 5);
  };
  work();
  work();
  const ToolsLog log = log_tools(work);
  using testing::AnyOf, testing::Each, testing::HasSubstr, testing::StartsWith;
  EXPECT_THAT(log.allocations, testing::IsEmpty());
  EXPECT_THAT(log.frees, testing::IsEmpty());
  EXPECT_THAT(log.kernels, testing::Contains("stiva::copy"));
  if (is_device<DefaultExec>) {
    EXPECT_THAT(log.fences, testing::Contains("stiva::copy"));
  }
  // Kokkos::deep_copy has a kernel of its own for the host, and a fence of the instance that it was given.
  EXPECT_THAT(log.fences, Each(AnyOf(StartsWith("stiva::"), HasSubstr("fence before copy"))));
  EXPECT_THAT(log.kernels, Each(AnyOf(StartsWith("stiva::"), HasSubstr("host_space_deepcopy"))));
}

}  // namespace
}  // namespace stiva::test
