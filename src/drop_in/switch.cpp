// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <cstdio>

#include <Kokkos_Core.hpp>

#include <stiva/detail/drop_in/switch.hpp>
#include <stiva/detail/runtime/instance.hpp>
#include <stiva/detail/support/settings.hpp>

#include "support/profiler_notice.hpp"

namespace stiva::detail::drop_in {
namespace {

std::atomic<bool> is_turned_off = false;

bool is_profiled() {
  static const bool has_profiler = notify_profiler(Notice::DropInIsOn);
  return has_profiler;
}

}  // namespace

bool is_on() {
  if (!settings().drop_in || !can_run() || is_turned_off.load(std::memory_order_relaxed)) return false;
  is_profiled();  // the first call tells the profiler that the drop-in is on
  return true;
}

bool sends_headers() { return !is_on() || (Kokkos::Tools::profileLibraryLoaded() && !is_profiled()); }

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
