// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/operations.hpp"

#include <algorithm>

#include "profiler/plugin/stacks.hpp"

namespace stiva::profiler {

void Operations::begin(Thread& thread, const Event& event, Index stack, std::optional<Index> copy) {
  settle(thread);
  const bool on_gpu =
      copy ? !is_host_space(event.memory.space) || !is_host_space(event.source.space) : event.on_gpu;
  // A copy into a variable goes by the label of its source.
  std::string_view label = copy && names_scalar(event.memory.label) ? event.source.label : event.memory.label;
  const std::uint64_t kind = static_cast<std::uint64_t>(event.call) * 2 + (on_gpu ? 1 : 0);
  std::optional<Index> index = names_.find_or_add(copy.value_or(0) << 32 | stack << 8 | kind, label);
  if (!index) {
    label = other_labels;
    copy.reset();
    stack = Stacks::empty;
    index = names_.find_or_force(kind, label);
  }
  const bool is_new = *index == operations_.size();
  if (is_new)
    operations_.push_back({event.call, std::string(label), stack, on_gpu, copy, 0, event.time, 0, {}});
  add_to(operations_[*index].bytes, event.bytes);
  operations_[*index].last_ns = event.time;
  // A GPU loads a kernel at its first launch, which takes far longer than later ones.
  const bool is_alone = !thread.has_queued_work && (copy || !is_new);
  thread.current = {*index, event.time, event.time, is_alone ? std::optional(event.time) : std::nullopt};
}

void Operations::end(Thread& thread, Nanoseconds time) {
  if (!thread.current || thread.current->has_returned) return;
  thread.current->end = time;
  thread.current->has_returned = true;
  if (operations_[thread.current->operation].on_gpu) thread.has_queued_work = !thread.current->waits;
}

void Operations::poll(Thread& thread) {
  thread.has_queued_work = false;
  if (thread.current && !thread.current->has_returned) thread.current->waits = thread.current->polls = true;
}

void Operations::end_fence(Thread& thread, std::string_view name, FenceCause cause, bool on_gpu,
                           Nanoseconds time) {
  if (!on_gpu) return;
  if (cause == FenceCause::PreviousView && name.find(header_copy) != std::string_view::npos) {
    const Nanoseconds begin = thread.last_allocation;
    count(headers_,
          {0, begin, time, thread.has_queued_work ? std::nullopt : std::optional(begin), true, true});
  }
  thread.has_queued_work = false;
  if (!thread.current) return;
  Thread::Current& call = *thread.current;
  if (call.has_returned && cause != FenceCause::Result) return settle(thread);
  // A copy fences before it starts, and so the rest of its time is its own.
  if (operations_[call.operation].call == Call::Copy && !call.waits) call.own_begin = time;
  call.waits = true;
  call.end = time;
  if (call.has_returned) settle(thread);
}

void Operations::count(CallTimes& times, const Thread::Current& call) {
  ++times.count;
  add_to(times.time_ns, call.end - call.begin);
  times.waits += call.waits ? 1 : 0;
  times.polls += call.polls ? 1 : 0;
  if (!call.waits || !call.own_begin) return;
  ++times.own_count;
  add_to(times.own_ns, call.end - *call.own_begin);
}

void Operations::settle(Thread& thread) {
  if (thread.current) count(operations_[thread.current->operation].times, *thread.current);
  thread.current.reset();
}

void Operations::describe(Profile& profile, const std::vector<const Thread*>& threads) const {
  std::vector<Operation>& operations = profile.operations.emplace(operations_);
  for (const Thread* thread : threads)
    if (thread->current) count(operations[thread->current->operation].times, *thread->current);
  profile.headers = headers_;
}

}  // namespace stiva::profiler
