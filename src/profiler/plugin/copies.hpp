// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profiler/format/profile.hpp"
#include "profiler/plugin/names.hpp"

namespace stiva::profiler {

/// Counts the calls of deep_copy, by their source and destination.
class Copies {
 public:
  struct Side {
    Index space;
    std::string_view label;
  };

  /// Returns the index of the copy's row in the profile.
  Index add(Side from, Side to, bool fill, Bytes bytes) {
    const std::uint64_t scope = from.space << 32 | to.space << 1 | (fill ? 1 : 0);
    std::string_view key = key_.assign(from.label).append(1, '\0').append(to.label);
    const Index index = names_.find_or_gather(scope, key, overflow_);
    if (key == other_labels) from.label = to.label = other_labels;
    if (index == rows_.size())
      rows_.push_back({from.space, std::string(from.label), to.space, std::string(to.label), fill, 0, 0});
    ++rows_[index].count;
    add_to(rows_[index].bytes, bytes);
    return index;
  }

  void describe(Profile& profile) const {
    profile.copies = rows_;
    profile.overflow.copies = overflow_;
  }

 private:
  static constexpr std::size_t max_copies = 4096;

  Names names_{max_copies};
  std::vector<Copy> rows_;
  Count overflow_ = 0;
  std::string key_;  ///< kept, so that a known copy allocates nothing
};

}  // namespace stiva::profiler
