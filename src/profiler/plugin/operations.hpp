// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "profiler/format/fence_names.hpp"
#include "profiler/format/profile.hpp"
#include "profiler/plugin/event.hpp"
#include "profiler/plugin/names.hpp"

namespace stiva::profiler {

/// Times the reductions, scans and copies. A call that waits for a GPU also waits for the kernels before it,
/// so its own time is known only from a moment when the thread had none queued.
class Operations {
 public:
  /// What one thread is doing.
  class Thread {
    friend Operations;

    struct Current {
      Index operation;
      Nanoseconds begin;
      Nanoseconds end;                       ///< so far
      std::optional<Nanoseconds> own_begin;  ///< from when it had the GPU to itself
      bool has_returned = false;             ///< but the fence for its result may follow
      bool waits = false;
      bool polls = false;
    };

    std::optional<Current> current;
    bool has_queued_work = false;
    Nanoseconds last_allocation = 0;

   public:
    void note_launch() { has_queued_work = true; }
    void note_allocation(Nanoseconds time) { last_allocation = time; }
  };

  /// `copy` is the index of a deep_copy's row among the profile's copies.
  void begin(Thread& thread, const Event& event, Index stack, std::optional<Index> copy);
  void end(Thread& thread, Nanoseconds time);
  static void poll(Thread& thread);
  void end_fence(Thread& thread, std::string_view name, FenceCause cause, bool on_gpu, Nanoseconds time);

  /// Counts the thread's last call, before the thread is forgotten.
  void settle(Thread& thread);

  /// `threads` may have calls that are not settled yet.
  void describe(Profile& profile, const std::vector<const Thread*>& threads) const;

 private:
  static constexpr std::size_t max_operations = 4096;

  static void count(CallTimes& times, const Thread::Current& call);

  Names names_{max_operations};
  std::vector<Operation> operations_;
  CallTimes headers_;
};

}  // namespace stiva::profiler
