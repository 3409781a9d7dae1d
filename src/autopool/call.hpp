// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "autopool/watch_hook.hpp"

namespace stiva::autopool {

struct ThreadState {
  int depth;                   ///< of intercepted calls
  bool holds_host_lock;        ///< or may: free must then go straight to the C library
  std::size_t uncached_bytes;  ///< of host memory, allocated since the resident size was last looked at
};

/// Not thread_local, whose first use may call malloc.
[[gnu::tls_model("initial-exec")]] extern __thread ThreadState thread_state;

extern std::atomic<CallHook> call_hook;

/// The scope of an intercepted call. Calls that are made within it are passed through. It times the call if
/// the profiler listens.
class Call {
 public:
  explicit Call(const char* function);
  Call(const Call&) = delete;
  ~Call() { --thread_state.depth; }

  /// Made by the program, and not on behalf of another intercepted call.
  bool is_outermost() const { return is_outermost_; }
  bool is_watched() const { return hook_ != nullptr; }

  /// Returns what `wait` does, and keeps its time apart.
  template <class Wait>
  auto waiting(Wait wait) {
    const std::uint64_t start = now();
    const auto result = wait();
    waited_ += now() - start;
    return result;
  }

  /// Adds the function and the time since the start or the last report, and tells the profiler.
  void report(CallEvent event);

 private:
  std::uint64_t now() const;

  const char* function_;
  bool is_outermost_;
  CallHook hook_;
  std::uint64_t start_;
  std::uint64_t waited_ = 0;
};

}  // namespace stiva::autopool
