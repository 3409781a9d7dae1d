// SPDX-License-Identifier: Apache-2.0
#include "autopool/call_scope.hpp"

#include <chrono>

namespace stiva::autopool {

static constinit thread_local int call_depth = 0;
constinit std::atomic<CallHook> call_hook = nullptr;

CallScope::CallScope(const char* function)
    : function_(function),
      is_outermost_(call_depth++ == 0),
      hook_(is_outermost_ ? call_hook.load(std::memory_order_acquire) : nullptr),
      start_(now()) {}

CallScope::~CallScope() { --call_depth; }

std::uint64_t CallScope::now() const {
  if (hook_ == nullptr) return 0;
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void CallScope::report(CallEvent event) const {
  if (hook_ == nullptr) return;
  event.nanoseconds = now() - start_ - waited_;
  hook_(&event);
}

}  // namespace stiva::autopool
