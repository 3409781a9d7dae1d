// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <cstdio>

#include <stiva/detail/drop_in/switch.hpp>
#include <stiva/detail/runtime/instance.hpp>
#include <stiva/detail/support/settings.hpp>

namespace stiva::detail::drop_in {
namespace {
std::atomic<bool> is_turned_off = false;
}

bool is_on() { return settings().drop_in && can_run() && !is_turned_off.load(std::memory_order_relaxed); }

void turn_off() noexcept { is_turned_off = true; }

bool report_changed_kokkos(int version) noexcept {
  static std::atomic_flag is_reported;
  if (!is_reported.test_and_set())
    std::fprintf(stderr,
                 "stiva: the drop-in does not fit Kokkos %d.%d.%d, which declares its calls in another way, "
                 "and so leaves them all to Kokkos\n",
                 version / 10000, version / 100 % 100, version % 100);
  return true;
}

}  // namespace stiva::detail::drop_in
