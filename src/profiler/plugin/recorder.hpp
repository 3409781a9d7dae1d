// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <set>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "profiler/format/fence_names.hpp"
#include "profiler/format/profile.hpp"
#include "profiler/plugin/allocator_calls.hpp"
#include "profiler/plugin/copies.hpp"
#include "profiler/plugin/event.hpp"
#include "profiler/plugin/history.hpp"
#include "profiler/plugin/labels.hpp"
#include "profiler/plugin/names.hpp"
#include "profiler/plugin/operations.hpp"
#include "profiler/plugin/regions.hpp"
#include "profiler/plugin/stacks.hpp"
#include "profiler/plugin/windows.hpp"

namespace stiva::profiler {

/// Turns events into a profile, on one thread.
class Recorder {
 public:
  /// The number in the events of the thread that started Kokkos.
  static constexpr Count main_thread = 1;

  void add(const Event& event);

  /// The profile so far. It leaves `end`, `watch` and the rest of `process` to the caller.
  Profile snapshot(Nanoseconds now) const;

  Stacks& stacks() { return stacks_; }
  /// Summed over the memory spaces.
  Bytes peak_held() const;
  bool has_failure() const { return profile_.failure.has_value(); }
  bool has_fresh_pages() const { return has_fresh_pages_; }

 private:
  static constexpr std::size_t max_spaces = 32;
  static constexpr std::size_t max_team_labels = 16384;
  static constexpr std::size_t max_fences = 1024;
  static constexpr std::size_t max_open_fences = 16;
  static constexpr std::size_t max_idle_threads = 4096;
  static constexpr std::size_t max_live_at_failure = 64;

  struct OpenFence {
    std::uint64_t handle;
    Index index;
    Nanoseconds begin;
    bool on_gpu;
  };

  struct ThreadState {
    RegionStack regions;
    std::vector<OpenFence> fences;
    Operations::Thread operations;
    std::optional<Labels::Key> last_label;  ///< of the last allocation or free, unless a copy followed
    Count early_fences = 0;                 ///< that belong to the next one
    Nanoseconds early_fence_ns = 0;
  };

  struct Live {
    Labels::Key key;
    Bytes bytes;
    Nanoseconds since;
    Count event;  ///< the number of the one that took it
  };

  struct SpaceState {
    History history;
    Bytes scratch = 0;
    // Apart, because a block and its first loan share an address.
    std::unordered_map<const void*, Live> allocations;
    std::unordered_map<const void*, Live> loans;
    std::set<Count> order;  ///< the events of the live Views, to see whether they end as on a stack
  };

  void take(ThreadState& thread, const Event& event);
  void release(ThreadState& thread, const Event& event);
  void begin_operation(ThreadState& thread, const Event& event);
  Index count_copy(const Memory& to, const Memory& from, Bytes bytes);
  void push_region(ThreadState& thread, const Event& event);
  void begin_fence(ThreadState& thread, const Event& event);
  void end_fence(ThreadState& thread, const Event& event);
  void note_failure(const ThreadState& thread, const Event& event);

  ThreadState& find_thread(Count number);
  Index find_space(std::string_view name);
  Labels::Key find_label(Index space, const Event& event);
  std::string_view label_of(Index space, const Memory& memory) const;
  bool change_level(Index label, Bytes bytes, bool is_taken, Nanoseconds time);
  void end_life(const Live& live, Nanoseconds time);
  void claim_fences(ThreadState& thread, std::optional<Labels::Key> label);

  Count events_ = 0;
  bool has_fresh_pages_ = false;
  std::optional<Nanoseconds> first_use_ns_;
  Profile profile_;
  std::unordered_map<Count, ThreadState> threads_;
  std::size_t threads_to_keep_ = max_idle_threads;
  Regions regions_{threads_[main_thread].regions};
  Stacks stacks_;
  Labels labels_;
  AllocatorCalls allocator_calls_{labels_};
  Copies copies_;
  Operations operations_;
  Windows windows_{labels_};
  std::vector<SpaceState> spaces_;
  std::vector<History::Slot> slots_;  ///< of each label, in its space's history
  std::vector<FenceCause> fence_causes_;
  Names fence_names_{max_fences};
};

}  // namespace stiva::profiler
