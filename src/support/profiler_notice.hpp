// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include <dlfcn.h>

// What Stiva tells its profiler, and Kokkos Tools has no event for. The plug-in exports the hook. It may be
// of another release, and skips a notice that it does not know.
namespace stiva::detail {

enum class Notice : std::uint32_t {
  DropInIsOn,
  PollsForResult,  ///< the calling thread waits for a GPU, with no fence
};

/// Returns whether the profiler is there. Call it only once Kokkos has started, and so has loaded its tool.
inline bool notify_profiler(Notice notice) {
  static const auto hook =
      reinterpret_cast<void (*)(Notice)>(dlsym(RTLD_DEFAULT, "stiva_profiler_notice_v1"));
  if (hook != nullptr) hook(notice);
  return hook != nullptr;
}

}  // namespace stiva::detail
