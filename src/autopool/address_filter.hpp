// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace stiva::autopool {

/// Counts addresses by their hash, so that free() rules out most with one load and no lock.
class AddressFilter {
 public:
  bool may_hold(const void* address) const {
    return counts_[slot(address)].load(std::memory_order_relaxed) != 0;
  }
  void add(const void* address) { counts_[slot(address)].fetch_add(1, std::memory_order_relaxed); }
  void remove(const void* address) { counts_[slot(address)].fetch_sub(1, std::memory_order_relaxed); }

 private:
  static constexpr int bits = 13;

  /// Fibonacci hashing.
  static std::size_t slot(const void* address) {
    return (std::uint64_t{reinterpret_cast<std::uintptr_t>(address)} * 0x9E3779B97F4A7C15) >> (64 - bits);
  }

  std::array<std::atomic<std::uint32_t>, std::size_t{1} << bits> counts_{};
};

}  // namespace stiva::autopool
