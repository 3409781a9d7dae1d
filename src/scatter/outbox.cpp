// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/scatter/outbox.hpp>

#include <algorithm>
#include <bit>
#include <thread>

namespace stiva::detail::scattering {

Stripes::Stripes(std::int64_t span)
    : shift_(static_cast<int>(
          std::bit_width(static_cast<std::uint64_t>(std::max<std::int64_t>(span - 1, 0)) / count))) {}

void Stripes::lock(int stripe) {
  // A batch takes about a microsecond, unless its thread has lost its core.
  constexpr unsigned spins_between_yields = 4096;
  std::atomic<bool>& is_taken = locks_[stripe].is_taken;
  unsigned spins = 0;
  while (is_taken.exchange(true, std::memory_order_acquire)) {
    while (is_taken.load(std::memory_order_relaxed)) {
      if (++spins % spins_between_yields == 0) std::this_thread::yield();
    }
  }
}

}  // namespace stiva::detail::scattering
