// SPDX-License-Identifier: Apache-2.0
#include "rig.hpp"

namespace stiva::test {
namespace {

struct CheckerDeathTest : testing::TestWithParam<SimulatedDevice::Traits> {
  static pool::LenderOptions checked() {
    pool::LenderOptions options;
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
      rig.stream.write(static_cast<char*>(lock.take({"ten", 40, 1, false, false, allocator})) + offset, 1, 0);
    }
    rig.lender->trim();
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
      rig.lender->reserve(rig.device, rig.stream, 1);
    rig.stream.write(stale + 100'000, 1, 0);
    Lock(rig).take(100, "elsewhere");
  };
  const char* const finding = "after release to \"stale\" at byte offset 100000";
  EXPECT_DEATH((write_stale(), Lock(rig).take(200'000)), finding);
  EXPECT_DEATH((write_stale(), rig.lender->trim()), finding);
}

}  // namespace
}  // namespace stiva::test
