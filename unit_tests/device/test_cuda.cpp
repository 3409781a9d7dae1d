// SPDX-License-Identifier: Apache-2.0
// What only CUDA's own calls can show.

#include <stiva/device.hpp>

#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <thread>

#include <stiva/buffer.hpp>
#include <stiva/copy_batch.hpp>
#include <stiva/deep_copy.hpp>

#include "support/streams.hpp"

#ifdef KOKKOS_ENABLE_CUDA

namespace stiva::test {
namespace {

struct CudaPath : testing::Test {
  using DeviceInts = Kokkos::View<int*, Kokkos::CudaSpace>;
  using SharedInts = Kokkos::View<int*, Kokkos::SharedSpace>;
  void SetUp() override {
    if (!is_native()) GTEST_SKIP() << "the portable path asks CUDA nothing";
  }
};
using CudaQueues = CudaPath;
using CudaHints = CudaPath;
using CudaDeathTest = CudaPath;

TEST_F(CudaQueues, HaveTheirPriorities) {
  const auto level_of = [](Priority priority) {
    int level = 0;
    EXPECT_EQ(cudaStreamGetPriority(Queue<>(priority).exec().cuda_stream(), &level), cudaSuccess);
    return level;
  };
  EXPECT_LT(level_of(Priority::High), level_of(Priority::Default));
  EXPECT_LE(level_of(Priority::Default), level_of(Priority::Low));
}

TEST_F(CudaQueues, PassOverABusyStream) {
  std::optional<Queue<>> first(std::in_place);
  const Kokkos::Cuda busy = first->exec();
  {
    const Queue<> spare;
  }
  const Hold hold(busy);
  first.reset();
  EXPECT_NE(Queue<>().exec().cuda_stream(), busy.cuda_stream());
}

TEST_F(CudaQueues, RefuseToWaitWhileCapturing) {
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

TEST_F(CudaQueues, CaptureAWarmBatchAsOneNode) {
  const Queue<> queue;
  const DeviceInts from("from", 4), first("first", 4), second("second", 4);
  CopyBatch batch(queue.exec());
  batch.add(first, from);
  batch.add(second, from);
  const cudaStream_t stream = queue.exec().cuda_stream();
  const auto capture = [&](const auto& work) {
    cudaGraph_t graph = nullptr;
    EXPECT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), cudaSuccess);
    work();
    EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    return graph;
  };
  cudaGraphDestroy(capture([&] { EXPECT_THAT([&] { batch.run(); }, throws<MisuseError>("once before")); }));
  batch.run();
  cudaGraph_t graph = capture([&] { batch.run(); });
  std::size_t nodes = 0;
  EXPECT_EQ(cudaGraphGetNodes(graph, nullptr, &nodes), cudaSuccess);
  EXPECT_EQ(nodes, 1U);

  Kokkos::deep_copy(from, 9);
  cudaGraphExec_t runnable = nullptr;
  ASSERT_EQ(cudaGraphInstantiate(&runnable, graph, 0), cudaSuccess);
  EXPECT_EQ(cudaGraphLaunch(runnable, stream), cudaSuccess);
  EXPECT_EQ(stiva::read(queue.exec(), Kokkos::subview(second, 3)), 9);
  cudaGraphExecDestroy(runnable);
  cudaGraphDestroy(graph);
}

TEST_F(CudaHints, ReachTheDriver) {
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

TEST_F(CudaQueues, LeaveAnotherStreamsCaptureWhole) {
  const Queue<> working, capturing;
  const Event event(working.exec());
  auto pinned = make_pinned_buffer<int[10]>(working.exec(), "pinned");
  const cudaStream_t stream = capturing.exec().cuda_stream();
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  event.wait();
  EXPECT_TRUE(event.ready());
  pinned.reset();
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  EXPECT_EQ(cudaGraphDestroy(graph), cudaSuccess);
}

struct Fault {
  int* nowhere;
  KOKKOS_FUNCTION void operator()(int /*index*/) const { *nowhere = 1; }
};

void ask_an_event_after_a_fault() {
  const Queue<> queue;
  Hold hold(queue.exec(), std::chrono::milliseconds(200));
  Kokkos::parallel_for(Kokkos::RangePolicy(queue.exec(), 0, 1), Fault{nullptr});
  const Event event(queue.exec());
  hold.let_go();
  try {
    for (int i = 0; i < 5000 && !event.ready(); ++i)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  } catch (const std::runtime_error& error) {
    std::fputs(error.what(), stderr);
    std::_Exit(0);
  }
  std::_Exit(1);
}

TEST_F(CudaDeathTest, AnEventThrowsAfterAKernelHasFaulted) {
  EXPECT_EXIT(ask_an_event_after_a_fault(), testing::ExitedWithCode(0), "cannot ask an event.*illegal");
}

TEST_F(CudaPath, TakesNoProfilerForComputeSanitizer) {
  const char* const variable = "NVTX_INJECTION64_PATH";
  if (std::getenv(variable) != nullptr) GTEST_SKIP() << "a tool is attached";
  for (const char* library :
       {"/opt/nsight-systems/libToolsInjection64.so", "/libsanitizer/libcuda-injection.so"}) {
    setenv(variable, library, 1);
    EXPECT_EQ(detail::backend::sanitizer(), nullptr) << library;
  }
  unsetenv(variable);
}

}  // namespace
}  // namespace stiva::test

#endif
