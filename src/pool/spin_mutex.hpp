// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <thread>

namespace stiva::pool {

/// For sections of some tens of nanoseconds, where std::mutex would double the cost.
class SpinMutex {
 public:
  void lock() noexcept {
    while (is_locked_.exchange(true, std::memory_order_acquire)) wait();
  }
  void unlock() noexcept { is_locked_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void wait() const noexcept {
    for (int spins = 0; is_locked_.load(std::memory_order_relaxed); ++spins)
      if (spins > 200) std::this_thread::yield();
  }

  std::atomic<bool> is_locked_ = false;
};

}  // namespace stiva::pool
