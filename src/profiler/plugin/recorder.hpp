// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "profiler/format/profile.hpp"
#include "profiler/plugin/history.hpp"
#include "profiler/plugin/names.hpp"
#include "profiler/plugin/regions.hpp"

namespace stiva::profiler {

/// What the recorder keeps for each thread. It has no destructor, so it outlives the program's statics.
struct ThreadState {
  RegionStack regions;
  std::optional<Index> last_label;  ///< of the last allocation or free, unless a copy followed
  Count early_fences = 0;           ///< that belong to the next one
  Nanoseconds early_fence_ns = 0;
};

/// One side of a copy, or what is allocated or freed.
struct Memory {
  std::string_view space;
  std::string_view label;
  const void* address;
};

/// Turns events into a profile. The caller lets one thread in at a time.
class Recorder {
 public:
  explicit Recorder(ThreadState& main_thread) : regions_(main_thread.regions) {}

  void take(ThreadState& thread, Kind kind, const Memory& memory, Bytes bytes);
  void release(ThreadState& thread, bool was_loan, const Memory& memory);
  void copy(ThreadState& thread, const Memory& to, const Memory& from, Bytes bytes);
  void push_region(ThreadState& thread, std::string_view name);
  void pop_region(ThreadState& thread) { regions_.pop(thread.regions, now()); }
  std::uint64_t begin_fence(ThreadState& thread, std::string_view name);
  void end_fence(ThreadState& thread, std::uint64_t handle);

  /// The last call. It leaves the rest of `process` to the caller.
  Profile finish();

 private:
  static constexpr std::size_t max_spaces = 32;
  static constexpr std::size_t max_labels = 16384;
  static constexpr std::size_t max_places = 16;
  static constexpr std::size_t max_copies = 4096;
  static constexpr std::size_t max_fences = 1024;
  static constexpr int fence_index_bits = 11;

  struct Live {
    Index label;
    Bytes bytes;
    Nanoseconds since;
  };

  struct SpaceState {
    History history;
    Bytes scratch = 0;
    // Apart, because a block and its first loan share an address.
    std::unordered_map<const void*, Live> allocations;
    std::unordered_map<const void*, Live> loans;
  };

  struct LabelState {
    Level level;
    History::Slot slot = 0;
  };

  /// The allocation or free, on the same thread, that a fence is part of.
  enum class Cause { None, Previous, Next };

  static Cause cause_of(std::string_view fence);
  Nanoseconds now() const {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start_).count();
  }
  Index find_space(std::string_view name);
  Index find_label(Index space, Kind kind, std::string_view name);
  std::string_view label_of(Index space, const Memory& memory) const;
  void count_in_region(Index region, Label& label, Bytes bytes);
  bool change_level(Index label, Bytes bytes, bool is_taken, Nanoseconds time);
  void end_life(const Live& live, Nanoseconds time);
  void claim_fences(ThreadState& thread, std::optional<Index> label);

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::optional<Nanoseconds> first_use_;
  Profile profile_;
  Regions regions_;
  std::vector<SpaceState> spaces_;
  std::vector<LabelState> labels_;
  std::vector<Cause> fence_causes_;
  Names label_names_{max_labels};
  Names copy_names_{max_copies};
  Names fence_names_{max_fences};
  std::string copy_key_;
};

}  // namespace stiva::profiler
