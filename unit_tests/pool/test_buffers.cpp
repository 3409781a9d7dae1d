// SPDX-License-Identifier: Apache-2.0
#include <cmath>
#include <optional>
#include <random>

#include "rig.hpp"

namespace stiva::test {
namespace {

TEST(Buffers, OfRandomSizesAndLifetimesWasteLittle) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    Rig rig;
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> exponent(10, 22);
    std::vector<std::optional<Lock>> slots(100);
    for (int i = 0; i < 10'000; ++i)
      slots[random() % slots.size()].emplace(rig).take_buffer(
          static_cast<std::size_t>(std::exp2(exponent(random))));
    const Usage usage = rig.usage();
    EXPECT_LE(usage.reserved, usage.peak + usage.peak / 2) << "seed " << seed;
    EXPECT_LT(usage.upstream_allocations, 100U);
    EXPECT_EQ(usage.out_of_order_releases, 0U);
  }
}

TEST(Buffers, GetWarmWhenPhasesWantDifferentSizes) {
  Rig rig;
  std::size_t warm_allocations = 0;
  for (int round = 0; round < 5; ++round) {
    {
      std::vector<Lock> many;
      while (many.size() < 20) many.emplace_back(rig).take_buffer(MiB);
    }
    Lock(rig).take_buffer(20 * MiB);
    Lock(rig).take(20 * MiB);
    if (round == 1) warm_allocations = rig.device.allocations;
  }
  EXPECT_EQ(rig.device.allocations, warm_allocations);
  EXPECT_LE(rig.usage().reserved, 25 * MiB) << "scratch and buffers share their blocks";
}

TEST(Buffers, ShareBlocksAndTheLimitWithScratch) {
  Rig rig;
  rig.memory_pool->set_limit(rig.device, 50 * MiB);
  Lock(rig).take_buffer(30 * MiB);
  Lock scratch(rig);
  scratch.take(30 * MiB);
  EXPECT_EQ(rig.device.allocations, 1U);
  EXPECT_THROW(Lock(rig).take_buffer(30 * MiB), OutOfMemory);
}

TEST(Buffers, ASmallOneDoesNotPinALargeBlock) {
  Rig rig;
  Lock(rig).take_buffer(30 * MiB);
  Lock small(rig);
  small.take_buffer(100);
  rig.memory_pool->trim();
  EXPECT_LE(rig.usage().reserved, 2 * MiB);
}

TEST(Buffers, ResizeInPlaceOnTheirOwnStreamOnly) {
  Rig rig;
  Lock buffer(rig);
  void* const memory = buffer.take_buffer(MiB);
  EXPECT_EQ(buffer.buffer().resize(rig.stream, 80), memory);
  EXPECT_EQ(rig.usage().in_use, 80U);
  EXPECT_EQ(buffer.buffer().resize(rig.device.make_stream(), MiB), nullptr);
  EXPECT_EQ(buffer.buffer().resize(rig.stream, 2 * MiB), nullptr);
  EXPECT_EQ(buffer.buffer().resize(rig.stream, MiB), memory);
  EXPECT_EQ(rig.usage().peak, MiB);
}

TEST(Buffers, KeepTheirLabelThroughFinalize) {
  Rig rig;
  Lock(rig).take({.label = "had the same state earlier", .bytes = 0, .is_buffer = true});
  Lock buffer(rig);
  buffer.take({.label = "mine", .bytes = 100, .is_buffer = true});
  pool::close_all();
  EXPECT_EQ(rig.usage().in_use, 0U);
  EXPECT_EQ(buffer.buffer().origin().label.text, "mine");
}

TEST(Buffers, CanHaveAnAllocationOfTheirOwn) {
  Rig rig({.has_async_pool = true});
  for (const Allocator allocator : {Allocator::Async, Allocator::Direct}) {
    rig.stream.hold();
    Lock buffer(rig);
    rig.stream.write(buffer.take_buffer(1000, allocator), 1000, 1);
    EXPECT_EQ(rig.device.allocated, 1000U);
    EXPECT_EQ(rig.usage().reserved, 1000U);
    buffer.release();
    EXPECT_EQ(rig.usage().reserved, 0U);
    EXPECT_EQ(rig.stream.has_queued_work(), allocator == Allocator::Async);
  }
  EXPECT_EQ(rig.usage().upstream_allocations, 1U);
}

}  // namespace
}  // namespace stiva::test
