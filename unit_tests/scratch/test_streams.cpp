// SPDX-License-Identifier: Apache-2.0
// Ordering on real streams. A host has none to hold; unit_tests/pool holds simulated ones.
#include <deque>
#include <functional>
#include <random>

#include "helpers.hpp"

namespace stiva::test {
namespace {

template <class Exec>
struct RealStreams : testing::Test {
  void SetUp() override {
    if (!is_device<Exec>) GTEST_SKIP() << "a host has no stream to hold";
  }
};
TYPED_TEST_SUITE(RealStreams, testing::Types<DefaultExec>, BackendName);
STIVA_BACKEND_SUITE(HostThreads);

/// For tests in which Stiva may rightly wait for the held stream.
constexpr std::chrono::milliseconds briefly(100);

template <class Exec>
using Totals = Kokkos::View<int[8], Exec>;

template <class Exec>
void add_scratch_of(const Exec& exec, int value, int* total, const Pool& pool = global_pool()) {
  const ScratchLock scratch(exec, pool);
  add_up(exec, scratch_filled<int*>(scratch, "values", value, 1000).data(), 1000, total);
}

TYPED_TEST(RealStreams, AHeldOneDoesNotStopAnother) {
  const auto a = new_instance<TypeParam>(), b = new_instance<TypeParam>();
  const Totals<TypeParam> totals("totals");
  add_scratch_of(a, 0, totals.data());
  add_scratch_of(b, 0, totals.data());
  Hold hold(a);
  add_scratch_of(a, 1, totals.data());
  add_scratch_of(b, 2, totals.data() + 1);
  b.fence();
  EXPECT_TRUE(hold.is_holding());
  hold.let_go();
  EXPECT_THAT(values_of(totals), testing::ElementsAre(1000, 2000, 0, 0, 0, 0, 0, 0));
}

TYPED_TEST(RealStreams, ATrimDoesNotPassMemoryOnUnderQueuedWork) {
  const auto a = new_instance<TypeParam>(), c = new_instance<TypeParam>();
  Pool pool;
  ScratchLock first(a, pool);
  (void)scratch_filled<char*>(first, "loads the kernel", 0, 4 * MiB);
  first.release();
  const Hold hold(a, briefly);
  (void)scratch_filled<char*>(first, "early", '\xaa', 4 * MiB);
  first.release();
  pool.trim();
  const ScratchLock second(c, pool);
  const auto late = scratch_filled<char*>(second, "late", '\xcc', 4 * MiB);
  EXPECT_TRUE(values_of(late) == std::vector(4 * MiB, '\xcc'));
}

TYPED_TEST(RealStreams, PinnedMemoryIsNotLentAgainUnderAnUpload) {
  const auto exec = new_instance<TypeParam>();
  const Totals<TypeParam> totals("totals");
  const Kokkos::View<int*, TypeParam> on_device("on device", 1000);
  const auto upload = [&](const auto& pinned, int value, int slot) {
    std::fill_n(pinned.data(), 1000, value);
    Kokkos::deep_copy(exec, on_device, pinned);
    add_up(exec, on_device.data(), 1000, totals.data() + slot);
  };
  const auto upload_twice = [&](int value, int slot) {
    const auto buffer = make_pinned_buffer<int[1000]>(exec, "pinned");
    upload(buffer.view(), value, slot);
    const ScratchLock scratch(exec);
    upload(scratch_view<int*, Kokkos::SharedHostPinnedSpace>(scratch, "pinned", 1000), value, slot + 1);
  };
  upload_twice(0, 0);
  {
    const Hold hold(exec, briefly);
    upload_twice(7, 0);
    upload_twice(9, 2);
  }
  EXPECT_THAT(values_of(totals), testing::ElementsAre(7000, 7000, 9000, 9000, 0, 0, 0, 0));
}

TYPED_TEST(RealStreams, ReuseWaitsForAnInstanceThatAlsoUsedTheMemory) {
  const auto a = new_instance<TypeParam>(), b = new_instance<TypeParam>();
  const Totals<TypeParam> totals("totals");
  const Pool pool;
  add_scratch_of(a, 0, totals.data(), pool);
  {
    const Hold hold(b, briefly);
    ScratchLock scratch(a, pool);
    const auto shared = scratch_filled<int*>(scratch, "shared", 1, 1000);
    scratch.also_used_on(b);
    add_up(b, shared.data(), 1000, totals.data());
    scratch.release();
    add_scratch_of(a, 2, totals.data() + 1, pool);
    a.fence();
  }
  EXPECT_THAT(values_of(totals), testing::ElementsAre(1000, 2000, 0, 0, 0, 0, 0, 0));
}

TYPED_TEST(RealStreams, ReuseWaitsForThatInstanceHoweverTheLoanChangedHands) {
  using Ints = Buffer<int*, typename TypeParam::memory_space>;
  const auto a = new_instance<TypeParam>(), b = new_instance<TypeParam>();
  const std::function<Ints(Ints)> handovers[] = {
      [&](Ints buffer) { return buffer.realloc(a, 2000), buffer; },
      [&](Ints buffer) { return buffer.realloc(a, 0), buffer.realloc(a, 1000), buffer; },
      [&](Ints buffer) { return buffer.realloc(b, 1000), buffer.realloc(a, 1000), buffer; },
      [&](const Ints& shared) {
        Ints copy = shared, other;
        copy.realloc(a, 1000);
        return other.swap(copy), other;
      },
      [&](Ints buffer) { return buffer.reset(), buffer.also_used_on(b), buffer.realloc(a, 1000), buffer; }};
  for (const auto& hand_over : handovers) {
    const Pool pool;
    Ints buffer = make_buffer<int*>(a, pool, "shared", 1000);
    count_up(b, buffer.data(), 0, 0, 0);
    count_up(a, buffer.data(), 1, 0, 0);
    a.fence();
    buffer.also_used_on(b);
    buffer = hand_over(std::move(buffer));
    const Hold hold(b, briefly);
    count_up(b, buffer.data(), buffer.size(), 1, 0);
    buffer.reset();
    const auto next = make_buffer<int*>(a, pool, "next", 4000);
    count_up(a, next.data(), next.size(), 2, 0);
    a.fence();
    EXPECT_THAT(values_of(next.view()), testing::Each(2)) << "handover " << &hand_over - handovers;
  }
}

TYPED_TEST(HostThreads, AMillionOperationsOnEightThreadsKeepTheirData) {
  constexpr int threads = 8, count = 64;
  const int rounds = is_device<TypeParam> ? 32'000 : 200;
  const Totals<TypeParam> totals("totals");
  std::vector<TypeParam> instances;
  while (instances.size() < threads) instances.push_back(new_instance<TypeParam>());
  std::vector<int> expected(threads);
  std::vector<std::thread> team;
  team.reserve(threads);
  // A round takes and releases a View and a buffer: four operations. A buffer is checked some rounds later.
  const auto work = [&](int t) {
    const TypeParam& exec = instances[t];
    std::mt19937 random(t);
    std::deque<Buffer<int*, typename TypeParam::memory_space>> kept;
    for (int round = 0; round < rounds; ++round) {
      const int value = 1 + t + static_cast<int>(random() % 50);
      const ScratchLock scratch(exec);
      const auto view = scratch_filled<int*>(scratch, "view", value, count + random() % 5000);
      kept.push_back(make_buffer<int*>(exec, "buffer", count + random() % 100'000));
      count_up(exec, kept.back().data(), count, value, 0);
      add_up(exec, view.data(), count, totals.data() + t);
      expected[t] += 2 * count * value;
      for (const std::size_t stay = round + 1 < rounds ? random() % 8 : 0; kept.size() > stay;
           kept.pop_front())
        add_up(exec, kept.front().data(), count, totals.data() + t);
    }
  };
  for (int t = 0; t < threads; ++t) team.emplace_back(work, t);
  for (std::thread& thread : team) thread.join();
  EXPECT_EQ(values_of(totals), expected);
  EXPECT_EQ(usage<TypeParam>().in_use, 0U);
}

#ifdef KOKKOS_ENABLE_CUDA

TEST(CudaStreams, ThatComeAndGoHoldBoundedMemory) {
  const Totals<Kokkos::Cuda> totals("totals");
  const Pool pool;
  for (int round = 0; round < 100; ++round) {
    cudaStream_t stream = nullptr;
    ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
    add_scratch_of(Kokkos::Cuda(stream), round, totals.data(), pool);
    (void)make_pinned_buffer<int[10]>(Kokkos::Cuda(stream), pool, "pinned");
    ASSERT_EQ(cudaStreamDestroy(stream), cudaSuccess);
  }
  EXPECT_EQ(values_of(totals)[0], 4950 * 1000);
  EXPECT_LE(pool.usage<Kokkos::CudaSpace>().reserved, 16 * MiB);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST(CudaStreams, BuffersCanBeSharedBetweenProcesses) {
  const auto buffer = make_buffer<double*>(Kokkos::Cuda(), Allocator::Caching, "halo", 1000);
  cudaIpcMemHandle_t handle;
  EXPECT_EQ(cudaIpcGetMemHandle(&handle, buffer.data()), cudaSuccess);
}

TEST(CudaStreams, ScratchForAGraphIsTakenBeforeTheCapture) {
  if (!is_native()) GTEST_SKIP() << "the portable path cannot see a capture";
  const auto exec = new_instance<Kokkos::Cuda>();
  const ScratchLock before(exec), during(exec);
  const auto held = scratch_zeros<int*>(before, "held", 4);
  count_up(exec, held.data(), 4, 0, 0);
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(exec.cuda_stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
  count_up(exec, held.data(), 4, 1, 1);
  EXPECT_THAT([&] { (void)scratch_view<int*>(during, "late", 4); },
              throws<MisuseError>("\"late\"", "capturing"));
  EXPECT_THAT([&] { (void)make_buffer<int*>(exec, "late", 4); }, throws<MisuseError>("capturing"));
  ASSERT_EQ(cudaStreamEndCapture(exec.cuda_stream(), &graph), cudaSuccess);
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQ(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);
  ASSERT_EQ(cudaGraphLaunch(replay, exec.cuda_stream()), cudaSuccess);
  EXPECT_THAT(values_of(held), testing::ElementsAre(1, 2, 3, 4));
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
}

TEST(CudaStreams, APinnedBufferOfAHeldOneEndsBesideACapture) {
  if (!is_native()) GTEST_SKIP() << "the portable path cannot see a capture";
  const auto working = new_instance<Kokkos::Cuda>(), capturing = new_instance<Kokkos::Cuda>();
  const Pool pool;
  const auto pinned = [&] { return make_pinned_buffer<int*>(working, pool, "pinned", 10); };
  auto first = pinned();
  const int* const in_flight = first.data();
  Hold hold(working);
  ASSERT_EQ(cudaStreamBeginCapture(capturing.cuda_stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
  first.reset();                          // records an event
  EXPECT_NE(pinned().data(), in_flight);  // asks it
  EXPECT_TRUE(hold.is_holding());
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamEndCapture(capturing.cuda_stream(), &graph), cudaSuccess);
  cudaGraphDestroy(graph);
}
#endif

}  // namespace
}  // namespace stiva::test
