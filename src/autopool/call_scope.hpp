// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstdint>

#include "autopool/watch_hook.hpp"

namespace stiva::autopool {

extern std::atomic<CallHook> call_hook;

/// The scope of an intercepted call. It times the call if the profiler listens.
class CallScope {
 public:
  explicit CallScope(const char* function = "");
  CallScope(const CallScope&) = delete;
  ~CallScope();

  /// Made by the program. Calls on behalf of another intercepted call are passed through.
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

  /// `address` is null if it has failed.
  void report_allocation(const char* space, MemoryKind kind, const void* address, std::uint64_t bytes,
                         bool is_cached) const {
    report({function_, space, address, bytes, 0, waited_, kind, false, address != nullptr, is_cached});
  }
  void report_free(const char* space, MemoryKind kind, const void* address, bool succeeded,
                   bool is_cached) const {
    report({function_, space, address, 0, 0, waited_, kind, true, succeeded, is_cached});
  }

 private:
  void report(CallEvent event) const;
  std::uint64_t now() const;

  const char* function_;
  bool is_outermost_;
  CallHook hook_;
  std::uint64_t start_;
  std::uint64_t waited_ = 0;
};

}  // namespace stiva::autopool
