// SPDX-License-Identifier: Apache-2.0
#include <cmath>

#include "rig.hpp"

namespace stiva::test {
namespace {

struct CheckerDeathTest : testing::TestWithParam<SimulatedDevice::Traits> {
  static pool::PoolOptions checked() {
    pool::PoolOptions options;
    options.check = true;
    return options;
  }

  Rig rig{GetParam(), checked()};
};
INSTANTIATE_TEST_SUITE_P(On, CheckerDeathTest, device_kinds(), device_kind_name);

TEST_P(CheckerDeathTest, FindsAQueuedWriteOutsideALoan) {
  const auto write_at = [&](std::ptrdiff_t offset, Allocator allocator) {
    rig.stream.hold();
    {
      Lock lock(rig);
      rig.stream.write(static_cast<char*>(lock.take({"ten", 40, 1, {}, false, 0, allocator})) + offset, 1, 0);
    }
    rig.memory_pool->trim();
  };
  for (const Allocator allocator : {Allocator::Caching, Allocator::Direct}) {
    EXPECT_DEATH(write_at(40, allocator),
                 "past the end of \"ten\" at byte offset 40.*test_checker.cpp:[0-9]+");
    EXPECT_DEATH(write_at(-1, allocator), "before the start of \"ten\" at byte offset -1");
    write_at(39, allocator);
  }
}

TEST_P(CheckerDeathTest, FindsAWriteAfterReleaseWhenThatPartIsLentOrFreed) {
  auto* const stale = static_cast<char*>(Lock(rig).take(MiB / 2, "stale"));
  rig.stream.wait();
  const auto write_stale = [&] {
    // On the portable path, pinned memory counts as released once the pool has waited for it.
    Lock(rig).take(MiB - 2 * KiB, "stale");
    if (!GetParam().has_marks && GetParam().is_host_accessible)
      rig.memory_pool->reserve(rig.device, rig.stream, 1);
    rig.stream.write(stale + 100'000, 1, 0);
    Lock(rig).take(100, "elsewhere");
  };
  const char* const finding = "after release to \"stale\" at byte offset 100000";
  EXPECT_DEATH((write_stale(), Lock(rig).take(300'000)), finding);
  EXPECT_DEATH((write_stale(), rig.memory_pool->trim()), finding);
}

template <class T>
void add_one(void* memory) {
  auto* const element = static_cast<volatile T*>(memory);
  *element = static_cast<T>(*element + 1);
}

/// As a GPU's atomic addition, which leaves every bit of a NaN.
void add_a_millionth_to_a_number(void* memory) {
  auto* const element = static_cast<double*>(memory);
  if (!std::isnan(*element)) *element += 1e-6;
}

TEST(ArithmeticDeathTest, IsFoundForEveryKindOfValue) {
  using pool::ValueKind;
  const std::pair<ValueKind, void (*)(void*)> sums[] = {{ValueKind::Float, add_one<float>},
                                                        {ValueKind::Double, add_one<double>},
                                                        {ValueKind::Double, add_a_millionth_to_a_number},
                                                        {ValueKind::OtherFloating, add_one<long double>},
                                                        {ValueKind::Integer, add_one<char>},
                                                        {ValueKind::Integer, add_one<std::int64_t>},
                                                        {ValueKind::Other, add_one<float>},
                                                        {ValueKind::Other, add_one<double>}};
  for (const auto& sum : sums) {
    const auto add_at = [&](std::ptrdiff_t offset, bool is_released) {
      Rig rig({}, CheckerDeathTest::checked());
      Lock lock(rig);
      void* const element = static_cast<char*>(lock.take({"sums", 64, 1, sum.first})) + offset;
      if (is_released) lock.release();
      sum.second(element);
    };
    add_at(0, false);
    EXPECT_DEATH(add_at(64, false), "past the end of \"sums\"");
    EXPECT_DEATH(add_at(-16, false), "before the start of \"sums\"");
    EXPECT_DEATH(add_at(16, true), "after release to \"sums\"");
  }
}

}  // namespace
}  // namespace stiva::test
