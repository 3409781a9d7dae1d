// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/history.hpp"

#include <algorithm>
#include <map>

namespace stiva::profiler {
namespace {

constexpr std::size_t max_intervals = 512;
constexpr std::size_t max_series = 24;
constexpr std::size_t max_peak_series = 16;

template <class Share>
void keep_largest(std::vector<Share>& shares) {
  const auto end = shares.begin() + static_cast<std::ptrdiff_t>(std::min(shares.size(), max_series));
  std::partial_sort(shares.begin(), end, shares.end(), [](const Share& left, const Share& right) {
    return left.bytes != right.bytes ? left.bytes > right.bytes : left.label < right.label;
  });
  shares.erase(end, shares.end());
  shares.shrink_to_fit();
}

}  // namespace

History::Slot History::add_label(Index label) {
  tracks_.emplace_back().label = label;
  return tracks_.size() - 1;
}

bool History::change(Slot slot, Level level, Bytes held, Nanoseconds now) {
  advance_to(now);
  Track& track = tracks_[slot];
  track.at_peak.keep(peak_, track.level);
  track.at_high.keep(high_, track.level);
  in_use_ = in_use_ - track.level.bytes + level.bytes;
  track.level = level;
  held_ = held;
  note_levels(now);
  if (in_use_ <= peak_.bytes) return false;
  peak_ = {peak_.generation + 1, in_use_};
  return true;
}

void History::change_held(Bytes held, Nanoseconds now) {
  advance_to(now);
  held_ = held;
  note_levels(now);
}

void History::advance_to(Nanoseconds now) {
  if (!intervals_.empty()) {
    if (now >> width_log2_ == intervals_.back().high.time >> width_log2_) return;
    intervals_.back() = closed(intervals_.back());
  }
  if (intervals_.size() == max_intervals) {
    while (intervals_.size() > max_intervals * 3 / 4) merge_neighbours();
  }
  intervals_.emplace_back().high.time = now;
  is_interval_new_ = true;
}

void History::note_levels(Nanoseconds now) {
  Interval& open = intervals_.back();
  if (is_interval_new_ || in_use_ > high_.bytes) high_ = {high_.generation + 1, in_use_};
  is_interval_new_ = false;
  open.high.held = std::max(open.high.held, held_);
  open.last.time = now;
}

History::Interval History::closed(Interval open) const {
  open.high = {open.high.time, high_.bytes, open.high.held, largest_shares(true)};
  open.last = {open.last.time, in_use_, held_, largest_shares(false)};
  return open;
}

void History::merge_neighbours() {
  ++width_log2_;
  std::vector<Interval> merged;
  for (Interval& next : intervals_) {
    if (merged.empty() || merged.back().high.time >> width_log2_ != next.high.time >> width_log2_) {
      merged.push_back(std::move(next));
      continue;
    }
    Sample& high = merged.back().high;
    high.held = std::max(high.held, next.high.held);
    if (next.high.bytes > high.bytes)
      high = {high.time, next.high.bytes, high.held, std::move(next.high.largest)};
    merged.back().last = std::move(next.last);
  }
  intervals_ = std::move(merged);
}

std::vector<History::Share> History::largest_shares(bool at_high) const {
  std::vector<Share> shares;
  for (const Track& track : tracks_) {
    const Bytes bytes = (at_high ? track.at_high.get(high_, track.level) : track.level).bytes;
    if (bytes > 0) shares.push_back({track.label, bytes});
  }
  keep_largest(shares);
  return shares;
}

/// The largest at the peak, and then those that were highest at any time.
std::vector<Index> History::series_labels(const std::vector<const Sample*>& samples) const {
  const Sample* const peak = *std::ranges::max_element(samples, {}, &Sample::bytes);
  std::vector<Index> labels;
  for (const Share& share : peak->largest)
    if (labels.size() < max_peak_series) labels.push_back(share.label);

  std::map<Index, Bytes> highest;
  for (const Sample* sample : samples)
    for (const Share& share : sample->largest)
      highest[share.label] = std::max(highest[share.label], share.bytes);
  for (const Index label : labels) highest.erase(label);
  std::vector<Share> others;
  others.reserve(highest.size());
  for (const auto& [label, bytes] : highest) others.push_back({label, bytes});
  keep_largest(others);
  for (const Share& share : others)
    if (labels.size() < max_series) labels.push_back(share.label);
  return labels;
}

Timeline History::timeline() const {
  if (intervals_.empty()) return {};
  const Interval newest = closed(intervals_.back());
  std::vector<const Sample*> samples;
  for (const Interval& stored : intervals_) {
    const Interval& interval = &stored == &intervals_.back() ? newest : stored;
    samples.push_back(&interval.high);
    if (interval.last.bytes != interval.high.bytes || interval.last.held != interval.high.held)
      samples.push_back(&interval.last);
  }

  Timeline timeline;
  for (const Sample* sample : samples) {
    timeline.time_ns.push_back(sample->time);
    timeline.bytes.push_back(sample->bytes);
    timeline.held_bytes.push_back(sample->held);
  }
  for (const Index label : series_labels(samples)) {
    Series& series = timeline.series.emplace_back(Series{label, {}});
    for (const Sample* sample : samples) {
      const auto found = std::ranges::find(sample->largest, label, &Share::label);
      series.bytes.push_back(found == sample->largest.end() ? 0 : found->bytes);
    }
  }
  return timeline;
}

}  // namespace stiva::profiler
