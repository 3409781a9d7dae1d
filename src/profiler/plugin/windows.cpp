// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/windows.hpp"

#include <algorithm>
#include <bit>

namespace stiva::profiler {

void Windows::change(Index label, Bytes before, Nanoseconds time) {
  if (changes_.size() == length) changes_.pop_front();
  changes_.push_back({time, label, before, labels_.level(label).bytes});
  ++count_;
  if (count_ >= length && std::has_single_bit(count_)) of_run_ = cut();
  std::erase_if(peaks_due_, [&](const auto& due) {
    if (due.second == count_) of_peaks_[due.first] = cut();
    return due.second == count_;
  });
}

void Windows::note_peak(Index space) {
  of_peaks_.erase(space);
  peaks_due_[space] = count_ + length / 2;
}

void Windows::end_call(const Span& span, const Regions& regions) {
  if (spans_.size() == length) spans_.pop_front();
  spans_.push_back(span);
  const Count calls = regions[span.region].calls;
  if (calls < 2 || !std::has_single_bit(calls) || regions.is_inside_repeating(span.region)) return;
  if (changes_.empty() || changes_.back().time < span.begin) return;
  std::erase_if(of_regions_, [&](const auto& entry) { return regions.is_inside_repeating(entry.first); });
  if (of_regions_.size() < max_regions || of_regions_.contains(span.region)) of_regions_[span.region] = cut();
}

Windows::Cut Windows::cut() const {
  Cut result{count_ - changes_.size(), {}, {changes_.begin(), changes_.end()}, {}};
  if (changes_.empty()) return result;
  for (const Change& change : changes_) result.opening.try_emplace(change.label, change.before);
  for (Index label = 0; label < labels_.size(); ++label)
    if (const Bytes bytes = labels_.level(label).bytes; bytes > 0) result.opening.try_emplace(label, bytes);
  for (const Span& span : spans_)
    if (span.begin + span.duration >= changes_.front().time) result.spans.push_back(span);
  return result;
}

void Windows::Cut::append(const Cut& later) {
  for (Count i = first + changes.size() - later.first; i < later.changes.size(); ++i)
    changes.push_back(later.changes[i]);
  const Nanoseconds known = spans.empty() ? 0 : spans.back().begin + spans.back().duration;
  for (const Span& span : later.spans)
    if (span.begin + span.duration > known) spans.push_back(span);
}

Window Windows::Cut::to_window() const {
  Window window;
  const auto add_row = [&](Nanoseconds time, Index label, Bytes bytes) {
    window.time_ns.push_back(time);
    window.label.push_back(label);
    window.bytes.push_back(bytes);
  };
  for (const auto& [label, bytes] : opening)
    if (bytes > 0) add_row(changes.front().time, label, bytes);
  window.opening_rows = window.label.size();
  for (const Change& change : changes) add_row(change.time, change.label, change.after);
  window.spans = to_columns(spans);
  return window;
}

std::vector<Window> Windows::windows() const {
  const Cut latest = count_ < 2 * length || !peaks_due_.empty() ? cut() : Cut();
  std::multimap<Count, const Cut*> cuts{{of_run_.first, &of_run_}, {latest.first, &latest}};
  for (const auto* group : {&of_regions_, &of_peaks_})
    for (const auto& [index, one] : *group) cuts.emplace(one.first, &one);

  std::vector<Cut> joined;
  for (const auto& [first, next] : cuts) {
    if (next->changes.empty()) continue;
    if (joined.empty() || first > joined.back().first + joined.back().changes.size())
      joined.push_back(*next);
    else
      joined.back().append(*next);
  }
  std::vector<Window> result;
  result.reserve(joined.size());
  for (const Cut& one : joined) result.push_back(one.to_window());
  return result;
}

}  // namespace stiva::profiler
