// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "profiler/format/profile.hpp"

namespace stiva::profiler {

/// What one label adds up to over the ranks.
struct LabelTotal {
  std::string label;
  std::string space;
  Kind kind = Kind::Allocation;
  Count count = 0;
  Bytes bytes = 0;
  Bytes largest_bytes = 0;
  Count fences = 0;
  Nanoseconds fence_ns = 0;
  Count ranks = 0;
  std::map<std::string, Count> regions;  ///< by the name of the innermost

  /// Where most were allocated; empty for outside any region.
  std::string main_region() const;
};

struct SpaceTotal {
  std::string name;
  Count ranks = 0;
  Bytes min_peak_bytes = 0;
  double mean_peak_bytes = 0;
  Bytes peak_held_bytes = 0;
  Bytes reserve_bytes = 0;
  Bytes estimated_reserve_bytes = 0;
  Count unmatched_frees = 0;

  // Of the rank with the highest peak:
  Count peak_rank = 0;
  Bytes peak_bytes = 0;
  Nanoseconds peak_time_ns = 0;
  Nanoseconds duration_ns = 0;
  std::string peak_region;
  std::vector<Label> live_at_peak;  ///< largest first
  Timeline timeline;
  std::vector<std::string> series_names;
};

/// With the regions inside it.
struct RegionTotal {
  std::string name;
  Index parent = 0;
  std::size_t depth = 0;
  Count calls = 0;
  Nanoseconds time_ns = 0;
  Count allocations = 0;
  Bytes bytes = 0;
  Count loans = 0;
  Count fences = 0;
};

struct CopyTotal {
  std::string direction;  ///< to_device, to_host, on_device, on_host or fill
  std::string from_space;
  std::string from_label;
  std::string to_space;
  std::string to_label;
  Count count = 0;
  Bytes bytes = 0;
};

/// One run. Counts, bytes and times add up over its ranks, and each list has its largest first.
struct Summary {
  std::string program;
  Count ranks = 0;
  Nanoseconds duration_ns = 0;
  std::vector<std::string> notes;
  std::vector<SpaceTotal> spaces;
  std::vector<LabelTotal> temporaries;
  std::vector<LabelTotal> labels;
  std::vector<RegionTotal> regions;  ///< the whole run, then the tree, depth first
  std::vector<CopyTotal> directions;
  std::vector<CopyTotal> copies;
  std::vector<Fence> fences;

  /// The value for STIVA_RESERVE; empty when no space needs any.
  std::string reserve_setting(Bytes SpaceTotal::* size) const;
};

/// Takes the ranks one at a time, so that a thousand need little more memory than one.
class Summariser {
 public:
  void add(const Profile& profile, Count rank);
  Summary finish();

 private:
  using Labels = std::map<std::tuple<std::string, std::string, Kind>, LabelTotal>;

  void add_space(const Profile& profile, Index space, Count rank);
  void add_regions(const Profile& profile);
  void add_copies(const Profile& profile);
  void list_regions(Index region, Index parent, std::vector<RegionTotal>& list) const;
  std::vector<std::string> notes() const;

  Summary summary_;
  std::set<std::pair<std::string, Count>> launches_;  ///< programs, with their numbers of ranks
  std::set<Count> ranks_;
  Count expected_ranks_ = 0;
  Count unfinalized_ = 0;
  Overflow overflow_;
  std::map<std::string, SpaceTotal> spaces_;
  Labels temporaries_;
  Labels labels_;
  std::vector<RegionTotal> regions_{1};
  std::vector<std::vector<Index>> children_{1};
  std::map<std::pair<Index, std::string>, Index> region_indices_;
  std::map<std::tuple<std::string, std::string, std::string, std::string, bool>, CopyTotal> copies_;
  std::map<std::string, Fence> fences_;
};

/// A label as a chart names it, where a View and a loan of one name are two things.
std::string series_name(const Label& label);

}  // namespace stiva::profiler
