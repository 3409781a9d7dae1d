// SPDX-License-Identifier: Apache-2.0
// The start and the end of a process. Nothing is freed or destroyed at the end, so it may end in any order.
#include <cerrno>
#include <cstdlib>

#include <pthread.h>
#include <unistd.h>

#include "autopool/gpu.hpp"
#include "autopool/host.hpp"
#include "autopool/mode.hpp"
#include "autopool/operator_new.hpp"
#include "autopool/report.hpp"
#include "support/autopool_variables.hpp"

namespace stiva::autopool {
namespace {

constinit Origin process_origin = Origin::Linked;

[[gnu::constructor]] void start_process() {
  const int error = errno;
  if (const char* const requested = std::getenv(process_variable))
    process_origin = requested == std::to_string(getpid()) ? Origin::Command : Origin::Descendant;
  // Made now, because a fork could interrupt the thread that made them later.
  cuda();
  hip();
  if (mode().caches) start_host();
  pthread_atfork(nullptr, nullptr, [] {
    process_origin = Origin::Forked;
    unmap_inherited_host_blocks();
    cuda().after_fork_in_child();
    hip().after_fork_in_child();
  });
  errno = error;
}

[[gnu::destructor]] void end_process() {
  // A signal handler may call exit() in the middle of an allocation.
  if (const CallScope scope; mode().caches && scope.is_outermost()) report(process_origin);
}

}  // namespace

STIVA_AUTOPOOL_EXPORT std::uint32_t stiva_autopool_set_call_hook_v1(CallHook hook) {
  call_hook.store(hook, std::memory_order_release);
  return (mode().caches ? is_caching : 0) | (sees_operator_new() ? sees_host : 0);
}

STIVA_AUTOPOOL_EXPORT std::size_t stiva_autopool_trim() {
  const CallScope scope;
  return trim_host() + cuda().trim() + hip().trim();
}

}  // namespace stiva::autopool
