// SPDX-License-Identifier: Apache-2.0
#include "rig.hpp"

namespace stiva::test {
namespace {

struct Failures : testing::TestWithParam<SimulatedDevice::Traits> {};
INSTANTIATE_TEST_SUITE_P(On, Failures, device_kinds(), device_kind_name);

/// Grows, chains, settles, and takes buffers of each allocator on two streams. Returns how many requests
/// failed.
int run_workload(Rig& rig) {
  const SimulatedStream other = rig.device.make_stream();
  int refusals = 0;
  for (std::size_t round = 1; round <= 3; ++round) {
    struct Held {
      Lock lock;
      const SimulatedStream* stream;
      void* memory;
    };
    std::vector<Held> held;
    const auto take = [&](const SimulatedStream& stream, pool::Request request) {
      Lock lock(rig, stream);
      const Usage before = rig.usage();
      void* memory = nullptr;
      try {
        memory = lock.take(request);
      } catch (const OutOfMemory&) {
        ++refusals;
        EXPECT_EQ(rig.usage().in_use, before.in_use);
        EXPECT_EQ(rig.usage().peak, before.peak);
        rig.device.should_fail = nullptr;
        memory = lock.take(request);
      }
      EXPECT_EQ(rig.usage().reserved, rig.device.allocated);
      stream.write(memory, KiB, static_cast<unsigned char>(held.size()));
      held.push_back({std::move(lock), &stream, memory});
    };
    other.hold();
    for (const SimulatedStream* stream : {&std::as_const(rig.stream), &other}) {
      take(*stream, {"small", KiB});
      take(*stream, {"large", round * 2 * MiB});
      take(*stream, {"cached", round * MiB, 1, {}, true});
      take(*stream, {"direct", KiB, 1, {}, true, 0, Allocator::Direct});
    }
    for (; !held.empty(); held.pop_back())
      held.back().stream->expect(held.back().memory, KiB, static_cast<unsigned char>(held.size() - 1));
    other.let_go();
  }
  rig.memory_pool->trim();
  EXPECT_EQ(rig.usage().in_use + rig.usage().reserved + rig.device.allocated, 0U);
  return refusals;
}

TEST_P(Failures, AtEachUpstreamAllocationLoseNothing) {
  Rig undisturbed(GetParam());
  ASSERT_EQ(run_workload(undisturbed), 0);
  ASSERT_GT(undisturbed.device.attempts, 15U);
  for (std::size_t failing = 0; failing < undisturbed.device.attempts; ++failing) {
    SCOPED_TRACE(failing);
    Rig once(GetParam());
    once.device.should_fail = [=](std::size_t attempt) { return attempt == failing; };
    EXPECT_EQ(run_workload(once), 0) << "one failure is absorbed by the retry";

    Rig lasting(GetParam());
    lasting.device.should_fail = [=](std::size_t attempt) { return attempt >= failing; };
    EXPECT_EQ(run_workload(lasting), 1);
  }
}

}  // namespace
}  // namespace stiva::test
