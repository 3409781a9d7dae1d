// SPDX-License-Identifier: Apache-2.0
#include <cstring>

#include "rig.hpp"

namespace stiva::test {
namespace {

struct Streams : testing::TestWithParam<SimulatedDevice::Traits> {
  Rig rig{GetParam()};
  const SimulatedStream& a = rig.stream;
  SimulatedStream b = rig.device.make_stream();
};
INSTANTIATE_TEST_SUITE_P(On, Streams, device_kinds(), device_kind_name);

void use(Rig& rig, const SimulatedStream& stream, bool is_buffer, std::size_t bytes, unsigned char value) {
  Lock lock(rig, stream);
  void* const memory = is_buffer ? lock.take_buffer(bytes) : lock.take(bytes);
  if (!rig.device.is_stream_ordered())
    std::memset(memory, value, bytes);
  else
    stream.write(memory, bytes, value);
  stream.expect(memory, bytes, value);
}

TEST_P(Streams, AHeldStreamDoesNotStopAnother) {
  for (const bool is_buffer : {false, true}) {
    use(rig, a, is_buffer, 4000, 0);
    use(rig, b, is_buffer, 4000, 0);
    a.hold();
    use(rig, a, is_buffer, 4000, 1);
    use(rig, b, is_buffer, 4000, 2);
    EXPECT_TRUE(a.has_queued_work());
    a.let_go();
  }
  EXPECT_EQ(rig.device.global_waits, 0U);
}

TEST_P(Streams, QueuedWorkKeepsItsDataWhileItsStreamBorrowsAgain) {
  a.hold();
  for (const bool is_buffer : {false, true})
    for (const std::size_t bytes : {std::size_t{4000}, 2 * MiB})
      for (unsigned char value = 0; value < 6; ++value) use(rig, a, is_buffer, bytes, value);
  a.let_go();
  EXPECT_LE(rig.usage().reserved, 8 * MiB);
}

TEST_P(Streams, ATrimDoesNotPassMemoryOnUnderQueuedWork) {
  a.hold();
  {
    Lock lock(rig, a);
    a.write(lock.take(2 * MiB), 2 * MiB, 0xaa);
  }
  rig.memory_pool->set_limit(rig.device, 3 * MiB);
  const SimulatedStream c = rig.device.make_stream();
  Lock lock(rig, c);
  void* const memory = lock.take(2 * MiB);
  c.write(memory, 2 * MiB, 0xcc);
  a.let_go();
  c.expect(memory, 2 * MiB, 0xcc);
  EXPECT_EQ(rig.usage().upstream_allocations, 2U);
}

TEST_P(Streams, ReuseWaitsForAnotherStreamThatUsedTheMemory) {
  for (const Allocator allocator : {Allocator::Caching, Allocator::Direct}) {
    b.hold();
    {
      Lock lock(rig, a);
      void* const memory = lock.take({"shared", MiB, 1, {}, false, 0, allocator});
      lock.also_used_on(b);
      b.write(memory, MiB, 1);
      b.expect(memory, MiB, 1);
    }
    Lock lock(rig, a);
    void* const memory = lock.take(MiB);
    a.write(memory, MiB, 2);
    b.let_go();
    a.expect(memory, MiB, 2);
    EXPECT_FALSE(a.has_queued_work());
  }
}

TEST_P(Streams, AnotherStreamWaitsForThePreviousUseOfTheMemory) {
  for (const bool is_declared_first : {false, true}) {
    a.hold();
    {
      Lock earlier(rig, a);
      a.write(earlier.take(MiB), MiB, 1);
    }
    Lock lock(rig, a);
    if (is_declared_first) lock.also_used_on(b);
    void* const memory = lock.take(MiB);
    lock.also_used_on(b);
    b.write(memory, MiB, 2);
    a.let_go();
    b.expect(memory, MiB, 2);
    EXPECT_FALSE(b.has_queued_work());
  }
}

TEST_P(Streams, DroppedStreamsHoldBoundedMemory) {
  for (int round = 0; round < 100; ++round) use(rig, rig.device.make_stream(), round % 2 == 0, 1000, 1);
  EXPECT_LE(rig.usage().reserved, 2 * pool::Shard::first_idle_bound * MiB);
}

TEST_P(Streams, ManyLivingStreamsStillGetWarm) {
  std::vector<SimulatedStream> streams;
  while (streams.size() < 40) streams.push_back(rig.device.make_stream());
  std::size_t warm_allocations = 0;
  for (int round = 0; round < 4; ++round) {
    for (const SimulatedStream& stream : streams) use(rig, stream, false, 1000, 1);
    if (round == 1) warm_allocations = rig.device.allocations;
  }
  EXPECT_EQ(rig.device.allocations, warm_allocations);
}

TEST_P(Streams, TrimmingOneLeavesTheOthers) {
  use(rig, a, false, 1000, 1);
  use(rig, b, false, 3 * MiB, 1);
  rig.memory_pool->trim(a.id());
  EXPECT_GE(rig.usage().reserved, 3 * MiB);
  EXPECT_LT(rig.usage().reserved, 4 * MiB);
  rig.memory_pool->trim();
  EXPECT_EQ(rig.usage().reserved, 0U);
}

TEST_P(Streams, ACapturingStreamIsRefused) {
  Lock(rig).take(KiB);
  Lock made_before(rig);
  a.set_capturing(true);
  EXPECT_THAT([&] { made_before.take(KiB, "late"); },
              testing::ThrowsMessage<MisuseError>(testing::HasSubstr("\"late\"")));
  EXPECT_THROW(rig.memory_pool->reserve(rig.device, a, MiB), MisuseError);
  a.set_capturing(false);
  EXPECT_NE(made_before.take(KiB), nullptr);
}

TEST_P(Streams, AReallocatedBufferRemembersTheOthers) {
  Lock buffer(rig, a);
  buffer.take_buffer(KiB);
  buffer.also_used_on(b);
  void* const memory = buffer.realloc(a, MiB);
  b.hold();
  b.write(memory, MiB, 1);
  buffer.release();
  Lock next(rig, a);
  void* const reused = next.take_buffer(MiB);
  a.write(reused, MiB, 2);
  b.let_go();
  a.expect(reused, MiB, 2);
  EXPECT_FALSE(a.has_queued_work());
}

TEST(AnotherStream, IsNotWaitedForWhileThereIsRoom) {
  for (const bool is_reserved : {false, true}) {
    Rig rig;
    const SimulatedStream other = rig.device.make_stream();
    if (is_reserved)
      rig.memory_pool->reserve(rig.device, rig.stream, 4 * MiB);
    else
      Lock(rig).take(16 * MiB);
    other.hold();
    {
      Lock lock(rig);
      lock.also_used_on(other);
      other.write(lock.take(2 * MiB), KiB, 1);
    }
    rig.stream.write(Lock(rig).take(2 * MiB), 0, 2);
    EXPECT_FALSE(rig.stream.has_queued_work());
    EXPECT_TRUE(other.has_queued_work());
  }
}

TEST(UnifiedMemory, WaitsForItsStreamOnlyWhereTheHostWasDeclared) {
  for (const bool is_unified : {false, true}) {
    Rig rig({.is_unified = is_unified});
    rig.stream.hold();
    for (unsigned char value = 0; value < 3; ++value) use(rig, rig.stream, false, 4000, value);
    EXPECT_EQ(rig.device.host_waits + rig.device.marks, 0U);
    Lock lock(rig);
    lock.take(4000);
    lock.also_used_on(rig.device.make_synchronous_stream());
    EXPECT_EQ(rig.stream.has_queued_work(), !is_unified);
  }
}

TEST(PinnedBuffers, AlternateWithoutWaitingEvenWhenChecked) {
  pool::PoolOptions options;
  for (const bool check : {false, true}) {
    options.check = check;
    Rig rig({.is_host_accessible = true}, options);
    rig.stream.hold();
    use(rig, rig.stream, true, 4000, 7);
    use(rig, rig.stream, true, 4000, 9);
    use(rig, rig.stream, true, 4 * MiB, 7);
    use(rig, rig.stream, true, 4 * MiB, 9);
    EXPECT_EQ(rig.device.host_waits + rig.device.global_waits, 0U);
    rig.stream.let_go();
  }
}

TEST(PinnedBuffers, PassToAnotherStreamOnceTheirWorkIsDone) {
  Rig rig({.is_host_accessible = true});
  rig.stream.hold();
  use(rig, rig.stream, true, 4 * MiB, 1);
  rig.stream.let_go();
  use(rig, rig.device.make_stream(), true, 4 * MiB, 2);
  EXPECT_EQ(rig.device.allocations, 1U);
}

}  // namespace
}  // namespace stiva::test
