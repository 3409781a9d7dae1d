// SPDX-License-Identifier: Apache-2.0
#include <barrier>
#include <functional>
#include <thread>

#include "rig.hpp"

namespace stiva::test {
namespace {

void on_threads(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::vector<std::jthread> team;
  team.reserve(count);
  for (std::size_t t = 0; t < count; ++t) team.emplace_back(work, t);
}

TEST(Threads, InheritTheMemoryOfAFinishedOne) {
  Rig rig;
  for (int i = 0; i < 50; ++i) std::thread([&] { Lock(rig).take(4 * KiB); }).join();
  EXPECT_EQ(rig.usage().upstream_allocations, 1U);
}

TEST(Threads, ThatOverlapGetBlocksOfTheirOwn) {
  Rig rig;
  constexpr std::size_t threads = 4;
  std::barrier turn(threads);
  on_threads(threads, [&](std::size_t) {
    for (int round = 0; round < 20; ++round) {
      Lock lock(rig);
      lock.take(2 * MiB);
      turn.arrive_and_wait();
    }
  });
  EXPECT_EQ(rig.usage(), (Usage{0, threads * 2 * MiB, threads * 2 * MiB, threads, 0}));
}

TEST(Threads, WithSmallLocksStayWithinTheSettledBoundTogether) {
  Rig rig;
  constexpr std::size_t threads = 16;
  std::barrier turn(threads);
  on_threads(threads, [&](std::size_t) {
    Lock lock(rig);
    for (int i = 0; i < 4; ++i) lock.take(8000);
    turn.arrive_and_wait();
  });
  EXPECT_EQ(rig.usage().peak, threads * 4 * 8000);
  EXPECT_LE(rig.usage().reserved, 2 * MiB);
}

TEST(Threads, ThatTakeTurnsShareABlockAndAPeak) {
  Rig rig;
  constexpr std::size_t threads = 6;
  std::barrier turn(threads);
  on_threads(threads, [&](std::size_t t) {
    for (std::size_t round = 0; round < 20 * threads; ++round) {
      if (round % threads == t) Lock(rig).take(8 * MiB - (t == 3 ? 0 : t + 1), "thread " + std::to_string(t));
      turn.arrive_and_wait();
    }
  });
  EXPECT_EQ(rig.usage(), (Usage{0, 8 * MiB, 8 * MiB, 1, 0}));
  EXPECT_THAT(rig.report().live_at_peak, testing::ElementsAre(LabelUsage{"thread 3", 1, 8 * MiB}));
}

TEST(Threads, NeverShowAPeakThatDidNotHappen) {
  Rig rig;
  constexpr std::size_t threads = 4, most_at_once = 2;
  std::atomic<std::size_t> holders = 0;
  on_threads(threads, [&](std::size_t) {
    for (int round = 0; round < 5000; ++round) {
      if (++holders <= most_at_once) {
        Lock lock(rig);
        for (int i = 0; i < 3; ++i) lock.take(1000);
        if (round % 64 == 0) std::this_thread::yield();
        const Usage now = round % 16 == 0 ? rig.usage() : Usage{3000, 3000};
        ASSERT_TRUE(3000 <= now.in_use && now.in_use <= now.peak);
      }
      --holders;
    }
  });
  EXPECT_LE(rig.usage().peak, most_at_once * 3000);
}

TEST(Threads, CountAPeakThatAnotherThreadsReleaseEnds) {
  Rig rig;
  Lock first(rig), second(rig);
  first.take(1000, "first");
  ASSERT_EQ(rig.usage().peak, 1000U);
  std::thread([&] { second.take(24, "second"); }).join();
  first.release();
  EXPECT_THAT(rig.report().live_at_peak,
              testing::ElementsAre(LabelUsage{"first", 1, 1000}, LabelUsage{"second", 1, 24}));
}

TEST(Threads, KeepAPoolAliveWithCountersOfTheirOwn) {
  Rig rig;
  const pool::MemoryPool* const address = rig.memory_pool.get();
  std::vector<Lock> locks;
  for (int t = 0; t < 2; ++t) std::thread([&] { locks.emplace_back(rig).take(KiB); }).join();
  EXPECT_EQ(rig.memory_pool.use_count(), 1);
  EXPECT_EQ(rig.memory_pool->lease().get(), address);
  rig.memory_pool.reset();
  locks.pop_back();
  EXPECT_GT(rig.device.allocated, 0U);
  locks.pop_back();
  EXPECT_EQ(rig.device.allocated, 0U);
}

}  // namespace
}  // namespace stiva::test
