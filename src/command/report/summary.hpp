// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "command/report/gain.hpp"
#include "command/report/notes.hpp"
#include "command/report/operations.hpp"
#include "command/report/regions.hpp"
#include "command/report/temporaries.hpp"
#include "command/report/totals.hpp"
#include "profiler/format/profile.hpp"

namespace stiva::profiler {

struct RankPeak {
  Count rank = 0;
  std::string host;
  Bytes bytes = 0;
  Nanoseconds time_ns = 0;
  Bytes held_bytes = 0;
  std::string region;
};

/// What was live when an allocation failed, or else when a run was cut short, on the lowest such rank.
struct LastMoment {
  Count rank = 0;
  std::vector<LabelTotal> live;
  Bytes direct_bytes = 0;
  std::optional<Failure> failure;
  std::string region;
  Origin origin;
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
  std::vector<RankPeak> rank_peaks;  ///< highest first
  std::map<std::pair<std::string, Kind>, Bytes> sums_at_peak;

  // Of the rank with the highest peak:
  Count peak_rank = 0;
  Bytes peak_bytes = 0;
  Nanoseconds peak_time_ns = 0;
  std::string peak_region;
  std::vector<Label> live_at_peak;  ///< largest first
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
  Nanoseconds time_ns = 0;  ///< of all ranks together
  bool is_finished = true;
  bool is_watched = true;
  bool misses_allocations = false;
  bool sees_host = true;
  bool sees_fresh_pages = true;
  bool has_autopool = false;
  bool has_drop_in = false;
  std::optional<Nanoseconds> steady_from_ns;  ///< when the main loop begins, on the earliest rank
  std::set<std::string> timed_spaces;
  std::vector<std::string> notes;
  std::optional<LastMoment> last_moment;
  Gain gain;
  std::vector<SpaceTotal> spaces;
  std::vector<LabelTotal> temporaries;  ///< the direct ones too
  std::vector<LabelTotal> direct;
  std::vector<LabelTotal> labels;
  std::vector<RegionTotal> regions;  ///< the whole run, then the tree, depth first
  std::vector<CopyTotal> directions;
  std::vector<CopyTotal> copies;
  std::vector<Fence> fences;
  OperationTotals operations;
  std::vector<TeamScratchPeak> team_scratch;  ///< the most of any rank

  /// The value for STIVA_RESERVE; empty when no space needs any.
  std::string reserve_setting(Bytes SpaceTotal::* size) const;
};

/// Takes the ranks one at a time, so that a thousand need little more memory than one.
class Summariser {
 public:
  void add(const Profile& profile, Count rank);
  Summary finish();

 private:
  void add_space(const Profile& profile, Index space, Count rank, const Temporaries& temporaries);
  void add_labels(const Profile& profile, const std::vector<Origin>& origins, const Temporaries& temporaries,
                  double page_ns);
  void add_direct(const Profile& profile, const std::vector<Origin>& origins, const MainLoop& loop,
                  double page_ns);
  void add_last_moment(const Profile& profile, Count rank);
  void rank_temporaries();
  void add_copies(const Profile& profile);

  Summary summary_;
  Notes notes_;
  std::map<std::string, SpaceTotal> spaces_;
  /// By label and space, by whether they recur, and those with no label by their line too.
  std::map<std::tuple<std::string, std::string, bool, std::string>, LabelTotal> temporaries_;
  std::map<std::tuple<std::string, std::string, Kind>, LabelTotal> labels_;
  std::map<std::tuple<std::string, std::string, std::string>, LabelTotal> direct_;
  std::set<decltype(direct_)::key_type> reused_direct_;
  std::map<std::tuple<std::string, std::string, std::string, std::string, bool>, CopyTotal> copies_;
  std::map<std::string, Fence> fences_;
  OperationSums operations_;
  RegionSums regions_;
  std::map<std::string, TeamScratchPeak> team_scratch_;
};

}  // namespace stiva::profiler
