// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <vector>

#include "profiler/format/profile.hpp"
#include "profiler/plugin/level.hpp"

namespace stiva::profiler {

/// The levels of a memory space's labels, with their peak and their course over time. A change costs
/// constant time and the memory is bounded: time is cut into intervals, each of which keeps its highest
/// moment and its last, and neighbours merge when there are too many.
class History {
 public:
  using Slot = std::size_t;

  Slot add_label(Index label);

  /// `held` is what the space has allocated from Kokkos after the change. True at a new peak.
  bool change(Slot slot, Level level, Bytes held, Nanoseconds now);
  void change_held(Bytes held, Nanoseconds now);

  Bytes in_use() const { return in_use_; }
  Bytes held() const { return held_; }
  Bytes peak() const { return peak_.bytes; }
  Level at_peak(Slot slot) const { return tracks_[slot].at_peak.get(peak_, tracks_[slot].level); }

  Timeline timeline() const;

 private:
  /// A moment to remember. Moving it to the present is one increment, not a copy of every level.
  struct Mark {
    Count generation = 0;
    Bytes bytes = 0;
  };

  /// A level at a mark, saved just before its first change after that moment.
  struct Saved {
    Count generation = 0;
    Level level;

    Level get(const Mark& mark, Level present) const {
      return generation == mark.generation ? level : present;
    }
    void keep(const Mark& mark, Level present) { *this = {mark.generation, get(mark, present)}; }
  };

  struct Track {
    Index label = 0;
    Level level;
    Saved at_peak;
    Saved at_high;
  };

  struct Share {
    Index label;
    Bytes bytes;
  };

  struct Sample {
    Nanoseconds time = 0;
    Bytes bytes = 0;
    Bytes held = 0;
    std::vector<Share> largest;
  };

  /// `high` is dated by the first event of the interval, and `last` by the last.
  struct Interval {
    Sample high;
    Sample last;
  };

  void advance_to(Nanoseconds now);
  void note_levels(Nanoseconds now);
  Interval closed(Interval open) const;
  void merge_neighbours();
  std::vector<Share> largest_shares(bool at_high) const;

  std::vector<Index> series_labels(const std::vector<const Sample*>& samples) const;

  std::vector<Track> tracks_;
  Bytes in_use_ = 0;
  Bytes held_ = 0;
  Mark peak_;
  Mark high_;
  std::vector<Interval> intervals_;  ///< the last is open
  bool is_interval_new_ = false;
  int width_log2_ = 0;
};

}  // namespace stiva::profiler
