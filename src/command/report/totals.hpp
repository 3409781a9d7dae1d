// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <string>
#include <vector>

#include "command/report/origins.hpp"
#include "profiler/format/profile.hpp"

namespace stiva::profiler {

/// The stacks that share their first two frames, since the first is often a helper that makes every array.
/// `origin` is the one that allocated most.
struct SiteTotal {
  Count count = 0;
  Count origin_count = 0;
  Origin origin;
};

/// What one label adds up to over the ranks, or the direct allocations of one call from one line.
struct LabelTotal {
  std::string label;
  std::string space;
  Kind kind = Kind::Allocation;
  bool is_direct = false;
  bool recurs = false;  ///< of a temporary: in the main loop
  Count labels = 1;     ///< more when numbered labels share the row
  Count count = 0;
  Bytes bytes = 0;
  Bytes largest_bytes = 0;
  Count fences = 0;
  Nanoseconds fence_ns = 0;
  Count ranks = 0;
  std::map<std::string, Count> regions;  ///< by the name of the innermost
  std::map<std::string, SiteTotal> sites;

  Count timed_count = 0;
  Nanoseconds time_ns = 0;  ///< in allocating, freeing and page faults
  Nanoseconds fault_ns = 0;
  Nanoseconds saving_ns = 0;
  bool is_nested = true;        ///< each was the newest live View when it ended, as scratch must be
  bool is_initialized = false;  ///< some were, or may have been

  /// All but the count and the bytes.
  void add_tally(const Profile& profile, const Tally& tally, double page_ns);
  void add_site(const Origin& origin, Count allocations);
  void add_timing(const Timing& timing, double page_ns);
  /// Adds another label of the same ranks.
  void merge(const LabelTotal& other);

  /// Where most were allocated; empty for outside any region.
  std::string main_region() const;
  /// The busiest first.
  std::vector<const SiteTotal*> sorted_sites() const;
  /// Where the program's own array class makes these Views, or nothing.
  std::string wrapper() const;
  bool shares_wrapper_with(const LabelTotal& other) const;
};

/// Makes one row, such as "tmp_*", of many labels that differ only in their numbers.
void merge_numbered(std::vector<LabelTotal>& totals);

}  // namespace stiva::profiler
