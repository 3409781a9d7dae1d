// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "profiler/format/profile.hpp"
#include "profiler/plugin/names.hpp"

namespace stiva::profiler {

/// The regions that one thread has open.
struct RegionStack {
  static constexpr std::size_t max_depth = 128;
  struct Call {
    Index region;
    Nanoseconds begin;
  };

  std::vector<Call> calls;
  Count unrecorded_depth = 0;  ///< pushes above the calls, which the tree had no room for
  Count thread = 0;            ///< from 1; 0 until its first region
};

/// One call of a region.
struct Span {
  Index region;
  Count thread;
  Nanoseconds begin;
  Nanoseconds duration;
};

/// In the order in which they began.
Spans to_columns(std::vector<Span> spans);

/// The tree of regions. A thread that has none open counts as inside those of the thread that started Kokkos,
/// so that work handed to other threads stays within its region's budget.
class Regions {
 public:
  explicit Regions(RegionStack& main_thread);

  void push(RegionStack& stack, std::string_view name, Nanoseconds now);
  std::optional<Span> pop(RegionStack& stack, Nanoseconds now);

  Index current(const RegionStack& stack) const {
    return stack.calls.empty() ? main_region_ : stack.calls.back().region;
  }
  Region& operator[](Index region) { return regions_[region]; }
  const Region& operator[](Index region) const { return regions_[region]; }
  /// Whether a region around it has been entered more than once.
  bool is_inside_repeating(Index region) const;
  RegionMemory& memory(Index region, Index space);

  /// Raises the peaks of one region, or of all that are open on any thread.
  void note_levels(Index region, Index space, Bytes in_use, Bytes held);
  void note_levels(Index space, Bytes in_use, Bytes held);

  void describe(Profile& profile) const;

 private:
  static constexpr std::size_t max_regions = 16384;
  static constexpr std::size_t max_spans = 2048;
  static constexpr Count main_thread_number = 1;

  struct Node {
    std::size_t depth = 0;
    Count open_calls = 0;
    Nanoseconds sum_of_begins = 0;  ///< of the open calls, which the end of the run cuts short
  };

  void keep_if_long(const Span& span);

  Names names_{max_regions};
  std::vector<Region> regions_;
  std::vector<Node> nodes_;
  std::vector<Index> open_;
  std::vector<Span> longest_;  ///< a heap with the shortest on top
  Index main_region_ = 0;
  Count threads_ = main_thread_number;
  Count overflow_ = 0;
};

}  // namespace stiva::profiler
