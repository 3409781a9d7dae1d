// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "profiler/format/family.hpp"
#include "profiler/format/profile.hpp"
#include "profiler/plugin/level.hpp"
#include "profiler/plugin/names.hpp"

namespace stiva::profiler {

/// The tallies of each label, and of each call stack that allocates it.
class Labels {
 public:
  struct Key {
    Index label = 0;
    std::optional<Index> site;  ///< within the label
  };

  /// A new label gets the index size().
  Index find(Index space, Kind kind, std::string_view name);
  bool has_allocation(Index space, std::string_view name) const;
  /// When the table is full, a new site has the empty stack.
  Key find_site(Index label, Index stack);

  void take(Key key, Bytes bytes, Nanoseconds time, Index region);
  void release(Key key, Bytes bytes, Nanoseconds lifetime);

  /// Calls `change` for the label's tally and for the site's.
  void update(Key key, const auto& change) {
    change(labels_[key.label]);
    if (key.site) change(labels_[key.label].sites[*key.site]);
  }

  const Label& operator[](Index label) const { return labels_[label]; }
  Level level(Index label) const { return levels_[label]; }
  std::size_t size() const { return labels_.size(); }

  void describe(Profile& profile) const;

 private:
  static constexpr std::size_t max_labels = 16384;
  static constexpr std::size_t max_sites = 16384;
  static constexpr std::size_t max_places = 16;

  /// What the sites of one family share.
  struct Repeats {
    bool has_freed = false;
    Count count = 0;
  };

  static std::uint64_t scope_of(Index space, Kind kind);

  std::vector<Label> labels_;
  std::vector<Level> levels_;
  Names names_{max_labels};
  Count overflow_ = 0;
  std::unordered_map<std::uint64_t, Index> sites_;  ///< by label and stack
  std::map<Family, Repeats> families_;
  std::vector<std::vector<Repeats*>> repeats_;  ///< of each label's sites
};

}  // namespace stiva::profiler
