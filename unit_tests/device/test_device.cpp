// SPDX-License-Identifier: Apache-2.0
#include <stiva/device.hpp>

#include <cstdlib>
#include <stdexcept>
#include <thread>

#include <stiva/deep_copy.hpp>

#include "support/streams.hpp"
#include "support/tools_log.hpp"

namespace stiva::test {
namespace {

#ifdef STIVA_NATIVE_CUDA
constexpr bool is_native = true;
#else
constexpr bool is_native = false;
#endif

using DeviceInts = Kokkos::View<int*, DefaultExec::memory_space>;
using PinnedInts = Kokkos::View<int*, Kokkos::SharedHostPinnedSpace>;
using SharedInts = Kokkos::View<int*, Kokkos::SharedSpace>;

/// The right answer for this build.
template <class Answer>
Answer by_path(Answer on_cuda, Answer on_portable, Answer without_device) {
  return is_native ? on_cuda : is_device<DefaultExec> ? on_portable : without_device;
}

template <class Exec>
std::uint32_t id_of(const Queue<Exec>& queue) {
  return Kokkos::Tools::Experimental::device_id(queue.exec());
}

struct Pointers : testing::Test {
  int pageable = 0;
  DeviceInts device{"device", 4};
  PinnedInts pinned{"pinned", 4};
  SharedInts shared{"shared", 4};
};

TEST_F(Pointers, HaveKinds) {
  const auto kind = [](MemoryKind on_cuda) {
    return by_path(on_cuda, MemoryKind::Unknown, MemoryKind::Unregistered);
  };
  EXPECT_EQ(memory_kind(&pageable), kind(MemoryKind::Unregistered));
  EXPECT_EQ(memory_kind(device.data() + 3), kind(MemoryKind::Device));
  EXPECT_EQ(memory_kind(pinned.data()), kind(MemoryKind::Host));
  EXPECT_EQ(memory_kind(shared.data()), kind(MemoryKind::Managed));
  EXPECT_EQ(memory_kind(nullptr), MemoryKind::Unregistered);
}

TEST_F(Pointers, AreAccessibleOrNot) {
  const auto answer = [](Accessibility on_cuda) {
    return by_path(on_cuda, Accessibility::Unknown, Accessibility::Yes);
  };
  for (const int* pointer : {device.data(), pinned.data(), shared.data()})
    EXPECT_EQ(accessibility(DefaultExec(), pointer), answer(Accessibility::Yes));
  for (const int* pointer : {&pageable, pinned.data(), shared.data()})
    EXPECT_EQ(accessibility(HostExec(), pointer), answer(Accessibility::Yes));
  EXPECT_EQ(accessibility(HostExec(), device.data()), answer(Accessibility::No));
  EXPECT_EQ(accessibility(DefaultExec(), nullptr), Accessibility::No);
}

TEST_F(Pointers, AreRefusedOnlyIfSurelyOutOfReach) {
  const HostExec host;
  EXPECT_NO_THROW(check_accessible(DefaultExec(), device, pinned, shared.data(), DeviceInts(), nullptr));
  const auto always = [&] { check_accessible(host, pinned, device); };
  const auto if_checking = [&] { STIVA_CHECK_ACCESSIBLE(host, device); };
  if (is_native)
    EXPECT_THAT(always,
                throws<std::invalid_argument>("\"device\" points to device memory", HostExec::name()));
  else
    EXPECT_NO_THROW(always());
  if (is_native && detail::settings().check)
    EXPECT_THAT(if_checking, throws<std::invalid_argument>("test_device.cpp:", ": device: "));
  else
    EXPECT_NO_THROW(if_checking());
}

TEST_F(Pointers, KeepTheirValuesThroughHints) {
  const DefaultExec exec;
  shared(3) = 7;
  for (const Advice advice :
       {Advice::MostlyRead, Advice::PreferHost, Advice::PreferDevice, Advice::Default}) {
    advise(shared, advice);
    advise(device, advice);
    prefetch(exec, shared);
    prefetch(exec, pinned);
    prefetch(exec, SharedInts());
    stiva::deep_copy_and_wait(exec, device, shared);
    prefetch(HostExec(), shared);
    EXPECT_EQ(stiva::read(exec, device, 3), shared(3)++);
  }
}

STIVA_BACKEND_SUITE(Queues);

TYPED_TEST(Queues, AreRecycledWithoutAllocationOrFence) {
  const auto use = [] {
    const Queue<TypeParam> first(Priority::High);
    const Queue<TypeParam> second(Priority::High);
    EXPECT_EQ(id_of(first) != id_of(second), is_device<TypeParam>);
    return id_of(first) + id_of(second);
  };
  const std::uint32_t ids = use();
  const ToolsLog log = log_tools([&] { EXPECT_EQ(use(), ids); });
  EXPECT_THAT(log.allocations, testing::IsEmpty());
  EXPECT_THAT(log.fences, testing::IsEmpty());
}

TYPED_TEST(Queues, MoveTheirStreams) {
  Queue<TypeParam> first(Priority::Low);
  const std::uint32_t id = id_of(first);
  Queue<TypeParam> second;
  second = std::move(first);
  EXPECT_EQ(id_of(second), id);
  EXPECT_EQ(second.priority(), Priority::Low);
  EXPECT_THROW(first.exec(), MisuseError);  // NOLINT(bugprone-use-after-move)
}

TYPED_TEST(Queues, AreOrderedByEvents) {
  const Queue<TypeParam> producer;
  const Queue<TypeParam> consumer;
  const Kokkos::View<int*, typename TypeParam::memory_space> between("between", 1);
  const PinnedInts input("input", 1);
  const PinnedInts output("output", 1);
  input(0) = 7;
  const bool can_stay_held = is_native && is_device<TypeParam>;

  Hold hold(producer.exec(), std::chrono::milliseconds(can_stay_held ? 5000 : 20));
  stiva::deep_copy(producer.exec(), between, input);
  const Event produced(producer.exec());
  produced.wait_on(consumer.exec());
  stiva::deep_copy(consumer.exec(), output, between);
  const Event consumed(consumer.exec());
  if (can_stay_held) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT_FALSE(produced.ready());
    EXPECT_FALSE(consumed.ready());
    EXPECT_TRUE(hold.is_holding());
  }
  hold.let_go();
  consumed.wait_on(HostExec());
  EXPECT_EQ(output(0), 7);
  EXPECT_TRUE(produced.ready() && consumed.ready() && Event().ready());
}

void end_queues_after_finalize() {
  bool is_refused = false;
  {
    const Queue<> kept;
    const Event event(kept.exec());
    {
      const Queue<> spare;
    }
    Kokkos::finalize();
    event.wait();
    try {
      kept.exec();
    } catch (const MisuseError&) {
      is_refused = event.ready();
    }
  }
  std::exit(is_refused ? 0 : 1);
}

TEST(QueueDeathTest, IsHarmlessAfterFinalize) {
  EXPECT_EXIT(end_queues_after_finalize(), testing::ExitedWithCode(0), "");
}

TEST(Devices, ListTheOneInUse) {
  const DeviceInfo mine = device_info(DefaultExec());
  const std::vector<DeviceInfo> all = devices();
  ASSERT_LT(static_cast<std::size_t>(is_native ? mine.id : 0), all.size());
  const DeviceInfo& listed = all[is_native ? mine.id : 0];
  EXPECT_EQ(listed.name, mine.name);
  EXPECT_EQ(listed.id, mine.id);
  EXPECT_EQ(listed.total_bytes, mine.total_bytes);
  EXPECT_EQ(mine.total_bytes.has_value(), by_path(true, false, true));
  EXPECT_LE(mine.free_bytes, mine.total_bytes);

  const DeviceInfo host = device_info(HostExec());
  EXPECT_EQ(host.name, "Host");
  EXPECT_GT(host.total_bytes, std::size_t{1} << 20);
}

#ifdef STIVA_NATIVE_CUDA
TEST(CudaQueues, HaveTheirPriorities) {
  const auto level_of = [](Priority priority) {
    int level = 0;
    EXPECT_EQ(cudaStreamGetPriority(Queue<>(priority).exec().cuda_stream(), &level), cudaSuccess);
    return level;
  };
  EXPECT_LT(level_of(Priority::High), level_of(Priority::Default));
  EXPECT_LE(level_of(Priority::Default), level_of(Priority::Low));
}

TEST(CudaQueues, PassOverABusyStream) {
  std::optional<Queue<>> first(std::in_place);
  const Kokkos::Cuda busy = first->exec();
  {
    const Queue<> spare;
  }
  const Hold hold(busy);
  first.reset();
  EXPECT_NE(Queue<>().exec().cuda_stream(), busy.cuda_stream());
}

TEST(CudaQueues, RefuseToWaitWhileCapturing) {
  const Queue<> queue;
  const DeviceInts from("from", 4);
  const DeviceInts to("to", 4);
  const cudaStream_t stream = queue.exec().cuda_stream();
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), cudaSuccess);
  EXPECT_THAT([&] { return Event(queue.exec()); }, throws<MisuseError>("capturing"));
  EXPECT_THAT([&] { stiva::deep_copy_and_wait(queue.exec(), to, from); }, throws<MisuseError>("capturing"));
  stiva::deep_copy(queue.exec(), to, from);
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  std::size_t nodes = 0;
  EXPECT_EQ(cudaGraphGetNodes(graph, nullptr, &nodes), cudaSuccess);
  EXPECT_EQ(nodes, 1U);
  EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
}

TEST(CudaHints, ReachTheDriver) {
  const DefaultExec exec;
  int takes_hints = 0;
  ASSERT_EQ(cudaDeviceGetAttribute(&takes_hints, cudaDevAttrConcurrentManagedAccess, exec.cuda_device()),
            cudaSuccess);
  if (takes_hints == 0) GTEST_SKIP() << "this device takes no hints";
  const SharedInts shared("shared", 1 << 16);
  const auto ask = [&](cudaMemRangeAttribute attribute) {
    int answer = -9;
    EXPECT_EQ(cudaMemRangeGetAttribute(&answer, sizeof(answer), attribute, shared.data(), 4 << 16),
              cudaSuccess);
    return answer;
  };
  advise(shared, Advice::MostlyRead);
  EXPECT_EQ(ask(cudaMemRangeAttributeReadMostly), 1);
  advise(shared, Advice::PreferHost);
  EXPECT_EQ(ask(cudaMemRangeAttributeReadMostly), 0);
  EXPECT_EQ(ask(cudaMemRangeAttributePreferredLocation), cudaCpuDeviceId);
  advise(shared, Advice::Default);
  EXPECT_EQ(ask(cudaMemRangeAttributePreferredLocation), cudaInvalidDeviceId);
  prefetch(exec, shared);
  exec.fence();
  EXPECT_EQ(ask(cudaMemRangeAttributeLastPrefetchLocation), exec.cuda_device());
  prefetch(HostExec(), shared);
  EXPECT_EQ(ask(cudaMemRangeAttributeLastPrefetchLocation), cudaCpuDeviceId);
}
#endif

}  // namespace
}  // namespace stiva::test
