// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <chrono>
#include <cstdint>

#include <stiva/detail/launch/mailbox.hpp>

#include "support/profiler_notice.hpp"

namespace stiva::detail {
namespace {

/// A copy by the driver may deliver the halves of a word apart.
bool has_unwritten_half(std::uint64_t word) {
  const std::uint64_t change = word ^ unwritten_word;
  return static_cast<std::uint32_t>(change) == 0 || change >> 32 == 0;
}

}  // namespace

bool poll_words(const volatile std::uint64_t* words, int count) {
  notify_profiler(Notice::PollsForResult);
  using Clock = std::chrono::steady_clock;
  constexpr unsigned spins_between_clock_reads = 4096;
  const auto deadline = Clock::now() + std::chrono::milliseconds(2);
  unsigned spins = 0;
  for (int i = 0; i < count; ++i) {
    while (has_unwritten_half(words[i])) {
      if (++spins % spins_between_clock_reads == 0 && Clock::now() > deadline) return false;
    }
  }
  std::atomic_thread_fence(std::memory_order_acquire);
  return true;
}

}  // namespace stiva::detail
