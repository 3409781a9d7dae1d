// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <vector>

#include "profiler/format/profile.hpp"
#include "profiler/plugin/regions.hpp"

namespace stiva::profiler {

/// Keeps every change of one window from the middle of a run whose length is not known yet. A new window
/// opens whenever the number of changes has doubled, and takes over once the run has gone on well past it.
class DetailWindow {
 public:
  /// `levels` has what each label has live, before the change.
  void change(const std::vector<Bytes>& levels, Index label, Bytes bytes, Nanoseconds time) {
    if (changes_ == opened_at_ + opened_at_ / 2 && changes_ > 0) kept_ = draft_;
    if (changes_ == 0 || changes_ == std::max(2 * opened_at_, 2 * length)) open(levels, time);
    if (is_open()) add_row(label, bytes, time);
    if (++changes_ == length) kept_ = draft_;
  }

  void add_span(const Span& span) {
    if (is_open() && draft_.spans.size() < length) draft_.spans.push_back(span);
  }

  Detail detail() const {
    const Window& window = changes_ < length ? draft_ : kept_;
    Detail result = window.detail;
    result.spans = to_columns(window.spans);
    return result;
  }

 private:
  static constexpr Count length = 1024;

  struct Window {
    Detail detail;
    std::vector<Span> spans;
  };

  bool is_open() const { return changes_ < opened_at_ + length; }

  void open(const std::vector<Bytes>& levels, Nanoseconds time) {
    opened_at_ = changes_;
    draft_ = {};
    for (Index label = 0; label < levels.size(); ++label)
      if (levels[label] > 0) add_row(label, levels[label], time);
    draft_.detail.opening_rows = draft_.detail.label.size();
  }

  void add_row(Index label, Bytes bytes, Nanoseconds time) {
    draft_.detail.time_ns.push_back(time);
    draft_.detail.label.push_back(label);
    draft_.detail.bytes.push_back(bytes);
  }

  Count changes_ = 0;
  Count opened_at_ = 0;
  Window draft_;
  Window kept_;
};

}  // namespace stiva::profiler
