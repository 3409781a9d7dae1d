// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/hooks.hpp"

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <exception>
#include <utility>

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include "autopool/watch_hook.hpp"
#include "profiler/plugin/crashes.hpp"
#include "profiler/plugin/recorder.hpp"
#include "profiler/plugin/session.hpp"
#include "profiler/plugin/unwind.hpp"

namespace stiva::profiler {
namespace {

using Type = Event::Type;

// None of these has a destructor: Kokkos may be finalized from the destructor of a static object.
constinit std::atomic<Session*> current_session = nullptr;
constinit std::atomic<pid_t> recorded_process = 0;
constinit std::atomic<Count> thread_count = Recorder::main_thread;
constinit thread_local Count thread_number = 0;
constinit thread_local std::uint64_t fence_count = 0;
constinit thread_local bool has_launched = false;

Session* open_session() {
  Session* const session = current_session.load(std::memory_order_acquire);
  return session != nullptr && session->queue().is_open() ? session : nullptr;
}

void record(Event event) {
  Session* const session = open_session();
  if (session == nullptr) return;
  if (thread_number == 0) thread_number = ++thread_count;
  event.thread = thread_number;
  event.has_launched = std::exchange(has_launched, false);
  session->queue().push(event);
}

std::string_view text(const char* string) { return string == nullptr ? "" : string; }

Memory named(const char* name) { return {"", text(name), nullptr}; }

Memory memory(const SpaceHandle& space, const char* label, const void* address) {
  // Kokkos copies 63 characters and leaves the last one as it was.
  return {{space.name, strnlen(space.name, sizeof(space.name) - 1)}, text(label), address};
}

/// The top byte of a device's id is Kokkos::Tools::Experimental::DeviceType, of which these are Cuda and HIP.
/// The numbers of later types differ between Kokkos' versions.
bool is_gpu(std::uint32_t device) { return device >> 24 == 2 || device >> 24 == 3; }

void begin_kernel(Call call, const char* name, std::uint32_t device) {
  Unwinder unwinder;
  record({.type = Type::BeginOperation,
          .call = call,
          .on_gpu = is_gpu(device),
          .memory = named(name),
          .stack = unwinder.take()});
}

void record_call(const autopool::CallEvent* call) {
  const Session* const session = open_session();
  if (session == nullptr || session->is_own_thread()) return;
  const int error = errno;
  Event event{.type = call->is_free != 0 ? Type::CallFree : Type::CallAllocate,
              .bytes = call->bytes,
              .memory = {text(call->space), text(call->function), call->address},
              .cost = {.call_ns = call->nanoseconds}};
  Unwinder unwinder;
  if (call->is_free == 0) {
    event.stack = unwinder.take();
    if (call->succeeded == 0)
      event.memory.address = nullptr;
    else if (call->kind == autopool::MemoryKind::Host)
      event.cost.fresh_pages = count_fresh_pages(call->address, call->bytes);
  }
  if (call->succeeded == 0 ? call->is_free == 0 : call->address != nullptr) record(event);
  errno = error;
}

std::optional<Watch> watch_calls() {
  const auto set_hook =
      reinterpret_cast<autopool::SetCallHook>(dlsym(RTLD_DEFAULT, autopool::set_call_hook_name));
  if (set_hook == nullptr) return std::nullopt;
  const std::uint32_t state = set_hook(record_call);
  return Watch{
      (state & autopool::is_caching) != 0, (state & autopool::sees_host) != 0, can_count_fresh_pages(), {}};
}

void save_crash(int signal, const char* message) {
  // A child of vfork shares our memory, and has run no fork handler.
  Session* const session = open_session();
  if (session != nullptr && getpid() == recorded_process) session->save_crash(signal, message);
}

void start() {
  if (recorded_process.exchange(getpid()) != 0) return;
  thread_number = Recorder::main_thread;
  try {
    current_session = new Session(watch_calls());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "stiva: warning: the profiler gave up: %s\n", error.what());
    return;
  }
  pthread_atfork(nullptr, nullptr, [] { current_session = nullptr; });
  watch_for_crashes(save_crash);
}

void stop(Ending how) {
  if (Session* const session = open_session()) session->finish(how);
}

/// For a program that calls exit. This runs after the destructors of the program's statics.
__attribute__((destructor)) void stop_at_exit() { stop(Ending::Exit); }

}  // namespace
}  // namespace stiva::profiler

using namespace stiva::profiler;

void kokkosp_init_library(int /*sequence*/, std::uint64_t /*version*/, std::uint32_t /*device_count*/,
                          void* /*devices*/) {
  start();
}

void kokkosp_finalize_library() { stop(Ending::Finalize); }

void kokkosp_request_tool_settings(std::uint32_t /*count*/, ToolSettings* settings) {
  settings->requires_global_fencing = false;
}

void kokkosp_allocate_data(SpaceHandle space, const char* label, const void* address, std::uint64_t bytes) {
  const Kind kind = text(label).starts_with("stiva::") ? Kind::Block : Kind::Allocation;
  Unwinder unwinder;
  record({.type = Type::Take,
          .kind = kind,
          .bytes = bytes,
          .memory = memory(space, label, address),
          .stack = kind == Kind::Block ? std::string_view() : unwinder.take()});
}

void kokkosp_deallocate_data(SpaceHandle space, const char* label, const void* address,
                             std::uint64_t /*bytes*/) {
  record({.type = Type::Release, .memory = memory(space, label, address)});
}

void kokkosp_begin_deep_copy(SpaceHandle to_space, const char* to_label, const void* to,
                             SpaceHandle from_space, const char* from_label, const void* from,
                             std::uint64_t bytes) {
  Unwinder unwinder;
  record({.type = Type::BeginOperation,
          .call = Call::Copy,
          .bytes = bytes,
          .memory = memory(to_space, to_label, to),
          .source = memory(from_space, from_label, from),
          .stack = unwinder.take()});
}

void kokkosp_end_deep_copy() { record({.type = Type::EndOperation}); }

// This is the commonest call, so it only sets a flag that goes with the thread's next event.
void kokkosp_begin_parallel_for(const char* name, std::uint32_t device, std::uint64_t* /*handle*/) {
  if (is_view_initialization(text(name))) record({.type = Type::Initialize});
  has_launched = has_launched || is_gpu(device);
}

void kokkosp_begin_parallel_reduce(const char* name, std::uint32_t device, std::uint64_t* /*handle*/) {
  begin_kernel(Call::Reduce, name, device);
}

void kokkosp_end_parallel_reduce(std::uint64_t /*handle*/) { record({.type = Type::EndOperation}); }

void kokkosp_begin_parallel_scan(const char* name, std::uint32_t device, std::uint64_t* /*handle*/) {
  begin_kernel(Call::Scan, name, device);
}

void kokkosp_end_parallel_scan(std::uint64_t /*handle*/) { record({.type = Type::EndOperation}); }

void kokkosp_begin_fence(const char* name, std::uint32_t device, std::uint64_t* handle) {
  *handle = ++fence_count;
  record({.type = Type::BeginFence, .on_gpu = is_gpu(device), .memory = named(name), .fence = *handle});
}

void kokkosp_end_fence(std::uint64_t handle) { record({.type = Type::EndFence, .fence = handle}); }

void kokkosp_push_profile_region(const char* name) {
  record({.type = Type::PushRegion, .memory = named(name)});
}

void kokkosp_pop_profile_region() { record({.type = Type::PopRegion}); }

void stiva_profiler_notice_v1(stiva::detail::Notice notice) {
  if (notice == stiva::detail::Notice::DropInIsOn) record({.type = Type::DropIn});
  if (notice == stiva::detail::Notice::PollsForResult) record({.type = Type::Poll});
}

void stiva_profiler_loan_v1(const stiva::pool::LoanEvent* loan) {
  record({.type = loan->taken != 0 ? Type::Take : Type::Release,
          .kind = loan->is_buffer != 0 ? Kind::Buffer : Kind::Scratch,
          .bytes = loan->bytes,
          .memory = {text(loan->space), {loan->label, loan->label_size}, loan->address}});
}

void stiva_profiler_team_scratch_v1(const char* label, std::uint64_t label_size, std::uint64_t given_bytes,
                                    std::uint64_t peak_bytes) {
  record({.type = Type::TeamScratch,
          .bytes = peak_bytes,
          .memory = {"", {label, label_size}},
          .given = given_bytes});
}
