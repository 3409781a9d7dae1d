// SPDX-License-Identifier: Apache-2.0
#include "autopool/call.hpp"

#include <cerrno>
#include <chrono>

namespace stiva::autopool {

[[gnu::tls_model("initial-exec")]] __thread ThreadState thread_state = {};
constinit std::atomic<CallHook> call_hook = nullptr;

Call::Call(const char* function)
    : function_(function),
      is_outermost_(thread_state.depth++ == 0),
      hook_(is_outermost_ ? call_hook.load(std::memory_order_acquire) : nullptr),
      start_(now()) {}

std::uint64_t Call::now() const {
  if (hook_ == nullptr) return 0;
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Call::report(CallEvent event) {
  if (hook_ == nullptr) return;
  event.function = function_;
  event.nanoseconds = now() - start_ - waited_;
  event.wait_nanoseconds = waited_;
  const int error = errno;
  hook_(&event);
  errno = error;
  start_ = now();
}

}  // namespace stiva::autopool
