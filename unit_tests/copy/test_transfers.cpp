// SPDX-License-Identifier: Apache-2.0
// Copies between the device and HostSpace that have ways of their own: large ones, and single values.
#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

#include <stiva/deep_copy.hpp>
#include <stiva/detail/copy/transfer.hpp>
#include <stiva/detail/launch/mailbox.hpp>

#include "copy/helper_threads.hpp"
#include "support/any_machine.hpp"
#include "support/int_views.hpp"
#include "support/streams.hpp"

namespace stiva::test {
namespace {

using detail::copying::HelperThreads;

TEST(Helpers, RunEachTaskOnceForSeveralCallersAtATime) {
  const auto call = [](unsigned seed) {
    Random random(seed);
    for (int round = 0; round < 100; ++round) {
      const HelperThreads helpers(!one_in(random, 4));
      for (int turn = 0; turn < 3; ++turn) {
        std::vector<int> runs(any_length(random, 3000));
        const auto task = [&](std::int64_t index) { ++runs[index]; };
        helpers.run(std::ssize(runs), detail::TaskRef::to(task));
        ASSERT_EQ(runs, std::vector<int>(runs.size(), 1));
      }
    }
  };
  std::thread other(call, 1);
  call(2);
  other.join();
}

TEST(Transfers, OfAnySizeAndAlignmentFollowTheirInstancesWorkAndTouchNothingElse) {
  using detail::copying::max_polled_bytes, detail::copying::min_staged_bytes;
  constexpr std::int64_t longest = 41 << 20, margin = 32;
  const DefaultExec exec = new_instance<DefaultExec>();
  Random random(1);
  const Kokkos::View<char*, DefaultSpace> device("device", longest + margin);
  const Kokkos::View<char*, Kokkos::HostSpace> sent("sent", longest + margin),
      back("back", longest + 2 * margin);
  for (std::size_t i = 0; i < sent.size(); ++i)
    sent(i) = static_cast<char>(1 + (i * 2654435761U >> 13) % 100);
  for (int round = 0; round < 60 && !HasFailure(); ++round) {
    const std::int64_t bytes =
        round % 20 == 0 ? longest - round
                        : one_of(random, {max_polled_bytes, min_staged_bytes, 4 * min_staged_bytes / 3,
                                          8 + any_length(random, 20'000)}) +
                              one_of(random, {-4, -1, 0, 0, 4});
    const auto part = [&](const auto& view, std::int64_t start) {
      return Kokkos::subview(view, std::pair(start, start + bytes));
    };
    const auto any_start = [&] { return one_of<std::int64_t>(random, {8, 8, 12, 13}); };
    const std::int64_t sent_start = any_start(), back_start = any_start();
    const auto on_device = part(device, any_start());
    std::fill_n(back.data(), bytes + margin, 0);
    stiva::deep_copy(exec, device, 0);
    stiva::deep_copy(exec, on_device, part(sent, sent_start));
    stiva::deep_copy_and_wait(exec, part(back, back_start), on_device);
    EXPECT_TRUE(std::equal(&sent(sent_start), &sent(sent_start) + bytes, &back(back_start))) << bytes;
    EXPECT_EQ(std::count(back.data(), back.data() + bytes + margin, 0), margin) << bytes;
  }
  trim();
}

STIVA_BACKEND_SUITE(Reading);

TYPED_TEST(Reading, GivesEvenTheValuesThatPollingTakesForNothing) {
  const TypeParam exec;
  const Kokkos::View<std::uint64_t, TypeParam> word("word");
  constexpr std::uint64_t unwritten = detail::unwritten_word;
  for (const std::uint64_t value :
       {unwritten, unwritten >> 32 << 32, unwritten << 32 >> 32, std::uint64_t{5}}) {
    stiva::deep_copy(exec, word, value);
    EXPECT_EQ(stiva::read(exec, word), value);
  }
}

TEST(Polling, WaitsForBothHalvesOfAWord) {
  const std::uint64_t words[] = {1, detail::unwritten_word ^ 1,
                                 detail::unwritten_word ^ (std::uint64_t{1} << 32)};
  EXPECT_TRUE(detail::poll_words(words, 1));
  EXPECT_FALSE(detail::poll_words(words + 1, 1));
  EXPECT_FALSE(detail::poll_words(words + 2, 1));
}

}  // namespace
}  // namespace stiva::test
