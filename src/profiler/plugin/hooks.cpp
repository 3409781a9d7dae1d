// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/hooks.hpp"

#include <atomic>
#include <cstdio>
#include <cstring>
#include <exception>
#include <mutex>

#include <pthread.h>

#include "profiler/plugin/destination.hpp"
#include "profiler/plugin/recorder.hpp"

namespace stiva::profiler {
namespace {

// None of these has a destructor: Kokkos may be finalized from the destructor of a static object.
constinit thread_local ThreadState this_thread;
constinit std::mutex mutex;
constinit std::atomic<bool> is_recording = false;
constinit Destination* destination = nullptr;
constinit Recorder* recorder = nullptr;

/// No exception may reach the program. After one the figures would be wrong, so none are written.
template <class Work>
void guarded(Work work) noexcept {
  try {
    work();
  } catch (const std::exception& error) {
    is_recording = false;
    std::fprintf(stderr, "stiva: warning: the profiler gave up: %s\n", error.what());
  }
}

template <class Work>
void record(Work work) noexcept {
  if (!is_recording) return;  // before the lock, which a forked child may have inherited locked
  const std::scoped_lock lock(mutex);
  if (is_recording) guarded(work);
}

void start() {
  const std::scoped_lock lock(mutex);
  if (recorder != nullptr) return;
  guarded([] {
    destination = new Destination;
    recorder = new Recorder(this_thread);
    pthread_atfork(nullptr, nullptr, [] { is_recording = false; });
    is_recording = true;
  });
}

void stop(bool finalized) {
  record([&] {
    is_recording = false;
    destination->write(recorder->finish(), finalized);
  });
}

/// For a program that calls exit. This runs after the destructors of the program's statics.
__attribute__((destructor)) void stop_at_exit() { stop(false); }

std::string_view text(const char* string) { return string == nullptr ? "" : string; }

Memory memory(const SpaceHandle& space, const char* label, const void* address) {
  // Kokkos copies 63 characters and leaves the last one as it was.
  return {{space.name, strnlen(space.name, sizeof(space.name) - 1)}, text(label), address};
}

}  // namespace
}  // namespace stiva::profiler

using namespace stiva::profiler;

void kokkosp_init_library(int /*sequence*/, std::uint64_t /*version*/, std::uint32_t /*device_count*/,
                          void* /*devices*/) {
  start();
}

void kokkosp_finalize_library() { stop(true); }

void kokkosp_request_tool_settings(std::uint32_t /*count*/, ToolSettings* settings) {
  settings->requires_global_fencing = false;
}

void kokkosp_allocate_data(SpaceHandle space, const char* label, const void* address, std::uint64_t bytes) {
  const Kind kind = text(label).starts_with("stiva::") ? Kind::Block : Kind::Allocation;
  record([&] { recorder->take(this_thread, kind, memory(space, label, address), bytes); });
}

void kokkosp_deallocate_data(SpaceHandle space, const char* label, const void* address,
                             std::uint64_t /*bytes*/) {
  record([&] { recorder->release(this_thread, false, memory(space, label, address)); });
}

void kokkosp_begin_deep_copy(SpaceHandle to_space, const char* to_label, const void* to,
                             SpaceHandle from_space, const char* from_label, const void* from,
                             std::uint64_t bytes) {
  record([&] {
    recorder->copy(this_thread, memory(to_space, to_label, to), memory(from_space, from_label, from), bytes);
  });
}

void kokkosp_begin_fence(const char* name, std::uint32_t /*device*/, std::uint64_t* handle) {
  record([&] { *handle = recorder->begin_fence(this_thread, text(name)); });
}

void kokkosp_end_fence(std::uint64_t handle) {
  record([&] { recorder->end_fence(this_thread, handle); });
}

void kokkosp_push_profile_region(const char* name) {
  record([&] { recorder->push_region(this_thread, text(name)); });
}

void kokkosp_pop_profile_region() {
  record([] { recorder->pop_region(this_thread); });
}

void stiva_profiler_loan_v1(const stiva::pool::LoanEvent* loan) {
  const Memory lent{text(loan->space), {loan->label, loan->label_size}, loan->address};
  record([&] {
    if (loan->taken != 0)
      recorder->take(this_thread, loan->is_buffer != 0 ? Kind::Buffer : Kind::Scratch, lent, loan->bytes);
    else
      recorder->release(this_thread, true, lent);
  });
}
