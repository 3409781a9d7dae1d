// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "profiler/format/profile.hpp"
#include "profiler/plugin/labels.hpp"
#include "profiler/plugin/regions.hpp"

namespace stiva::profiler {

/// Keeps every change of a few parts of the run: around each memory space's peak, in each outermost region
/// that repeats, and in the run's second half. They are cut from a list of the latest changes. The run's
/// length is not known, so a window is cut anew whenever the count of calls, or of changes, has doubled.
class Windows {
 public:
  explicit Windows(const Labels& labels) : labels_(labels) {}

  /// The label's level has just changed, from `before` bytes.
  void change(Index label, Bytes before, Nanoseconds time);
  /// The last change made a new peak.
  void note_peak(Index space);
  void end_call(const Span& span, const Regions& regions);

  /// In order. Those that overlap are joined.
  std::vector<Window> windows() const;

 private:
  static constexpr Count length = 512;
  static constexpr std::size_t max_regions = 8;

  struct Change {
    Nanoseconds time;
    Index label;
    Bytes before;
    Bytes after;
  };

  struct Cut {
    Count first = 0;  ///< the number of its first change
    std::map<Index, Bytes> opening;
    std::vector<Change> changes;
    std::vector<Span> spans;

    void append(const Cut& later);
    Window to_window() const;
  };

  Cut cut() const;

  const Labels& labels_;
  Count count_ = 0;
  std::deque<Change> changes_;
  std::deque<Span> spans_;
  Cut of_run_;
  std::map<Index, Cut> of_regions_;
  std::map<Index, Cut> of_peaks_;
  std::map<Index, Count> peaks_due_;  ///< the count at which the peak will be in the middle of the list
};

}  // namespace stiva::profiler
