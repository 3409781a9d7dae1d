// SPDX-License-Identifier: Apache-2.0
#include <array>
#include <random>
#include <thread>

#include <gtest/gtest.h>

#include "autopool/block_cache.hpp"
#include "host_views.hpp"

namespace stiva::test {
namespace {

/// Over an allocator of addresses alone.
class CountingCache final : public autopool::BlockCache {
 public:
  explicit CountingCache(std::size_t idle_setting = SIZE_MAX) : BlockCache(idle_setting) {}

  void* use(std::size_t bytes, std::size_t most_unused = SIZE_MAX) {
    const std::size_t before = figures().in_use;
    void* const memory = take(bytes).memory;
    EXPECT_EQ(figures().in_use - before, bytes);
    EXPECT_TRUE(release(memory, most_unused));
    return memory;
  }

  std::size_t capacity = SIZE_MAX / 2;
  std::size_t idle_divisor = 1;
  bool can_grow = false;
  std::atomic<std::size_t> allocated = 0;
  std::atomic<std::uintptr_t> blocks = 0;  ///< so far; also the last address

 private:
  void* allocate_block(std::size_t bytes) override {
    if (bytes > capacity - allocated) return nullptr;
    allocated += bytes;
    return reinterpret_cast<void*>(++blocks);
  }
  void free_block(void* /*memory*/, std::size_t bytes) override { allocated -= bytes; }
  bool can_grow_blocks() const override { return can_grow; }
  void* grow_block(void* memory, std::size_t old_bytes, std::size_t bytes) override {
    if (bytes - old_bytes > capacity - allocated) return nullptr;
    allocated += bytes - old_bytes;
    return memory;
  }
  std::size_t available_bytes() override { return capacity - allocated; }
  std::size_t idle_share(std::size_t spare) const override { return spare / idle_divisor; }
};

TEST(BlockCache, ReusesByBestFitWithinAQuarter) {
  CountingCache cache;
  void* const small = cache.use(1000);
  void* const large = cache.use(1100);
  EXPECT_EQ(cache.use(900), small);
  EXPECT_EQ(cache.use(1001), large);
  EXPECT_EQ(cache.blocks, 2U);
  cache.use(700);
  EXPECT_EQ(cache.figures().hits, 2U);
  EXPECT_TRUE(cache.is_idle(small));
  EXPECT_FALSE(cache.release(small));
  EXPECT_EQ(cache.trim(), 2800U);
  EXPECT_FALSE(cache.is_idle(small));
}

TEST(BlockCache, GrowsTheNextSmallerBlockToAtMostTwiceItsSize) {
  CountingCache cache;
  cache.can_grow = true;
  void* const large = cache.use(1000);
  void* const small = cache.use(700);
  EXPECT_EQ(cache.use(1300), large);
  EXPECT_EQ(cache.use(1000), small);
  cache.use(2700);
  EXPECT_EQ(cache.blocks, 3U);
  EXPECT_EQ(cache.figures().hits, 0U);
  EXPECT_EQ(cache.figures().held, 5000U);
  EXPECT_EQ(cache.allocated, 5000U);

  cache.capacity = 5000;  // so the block cannot grow
  cache.use(3000);
  EXPECT_EQ(cache.figures().held, 3000U);
  EXPECT_EQ(cache.allocated, 3000U);
}

TEST(BlockCache, StopsGrowingBlocksWhenSizesRecur) {
  CountingCache cache;
  cache.can_grow = true;
  const std::array<std::size_t, 4> sizes{1000, 1500, 2200, 3300};
  const auto hits_of_step = [&] {
    const std::size_t before = cache.figures().hits;
    for (const std::size_t bytes : sizes) cache.use(bytes);
    return cache.figures().hits - before;
  };
  for (std::size_t step = 0; step <= sizes.size(); ++step) EXPECT_EQ(hits_of_step(), step);
  EXPECT_EQ(cache.allocated, 8000U);
}

TEST(BlockCache, FreesOldestFirstAndWhenMemoryRunsOut) {
  CountingCache cache(5000);
  for (const std::size_t bytes : {1000, 1500, 1000, 3000, 6000}) cache.use(bytes);
  EXPECT_EQ(cache.allocated, 4000U);
  cache.capacity = 5000;
  cache.use(4500);
  EXPECT_EQ(cache.take(5001).memory, nullptr);
  EXPECT_EQ(cache.figures().held, 0U);
  EXPECT_EQ(cache.figures().most_in_use, 6000U);
}

TEST(BlockCache, KeepsItsShareOfWhatIsSpare) {
  CountingCache cache;
  cache.capacity = 1000 * MiB;
  cache.idle_divisor = 8;
  cache.use(100 * MiB);
  EXPECT_EQ(cache.allocated, 100 * MiB);
  cache.expect_allocation(400 * MiB);
  EXPECT_EQ(cache.allocated, 0U);
}

TEST(BlockCache, BoundsPadding) {
  CountingCache cache;
  void* const first = cache.take(500 * MiB).memory;
  void* const second = cache.take(500 * MiB).memory;
  cache.release(first);
  cache.release(second);
  EXPECT_EQ(cache.take(450 * MiB).memory, second);
  EXPECT_FALSE(cache.take(450 * MiB).is_hit);
  cache.release(second);
  EXPECT_EQ(cache.take(440 * MiB).memory, second);
}

TEST(BlockCache, CountsPaddingAsUnused) {
  CountingCache cache;
  cache.use(1000);
  cache.take(900);
  cache.use(300, 400);
  EXPECT_EQ(cache.figures().idle, 300U);
  cache.use(300, 399);
  EXPECT_EQ(cache.figures().idle, 0U);
}

TEST(BlockCache, AbandonsBlocksWithoutFreeingThem) {
  CountingCache cache;
  cache.use(1000);
  void* const lent = cache.take(2000).memory;
  cache.abandon(lent);
  EXPECT_FALSE(cache.release(lent));
  EXPECT_EQ(cache.figures().held, 1000U);
  cache.take(4000);
  --cache.blocks;  // the allocator gives that address again, so it was freed unseen
  cache.take(8000);
  EXPECT_EQ(cache.figures().in_use, 8000U);
  cache.abandon_all();
  EXPECT_EQ(cache.trim() + cache.figures().held + cache.figures().in_use, 0U);
  EXPECT_EQ(cache.allocated, 15000U);
}

TEST(BlockCache, HoldsAtMostOneAndAHalfTimesThePeak) {
  CountingCache cache;
  const auto churn = [&](unsigned seed, bool is_alone) {
    std::mt19937 random(seed);
    std::vector<void*> slots(8);
    for (int i = 0; i < 2000; ++i) {
      void*& slot = slots[random() % slots.size()];
      EXPECT_EQ(cache.release(slot), slot != nullptr);
      slot = cache.take(1 + random() % (4 * MiB << random() % 8)).memory;
      if (!is_alone) continue;
      ASSERT_LE(cache.allocated, cache.figures().most_in_use * 3 / 2 + cache.slack);
    }
    for (void* slot : slots) cache.release(slot);
  };
  churn(0, true);
  cache.can_grow = true;
  churn(3, true);
  {
    const std::jthread other(churn, 1, false);
    churn(2, false);
  }
  EXPECT_EQ(cache.figures().held, cache.allocated);
  EXPECT_EQ(cache.figures().idle, cache.allocated);
}

}  // namespace
}  // namespace stiva::test
