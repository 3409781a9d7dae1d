// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "profiler/format/profile.hpp"

namespace stiva::profiler {

inline constexpr std::size_t max_name_bytes = 4096;

/// The name of the entry that gathers what a full table turns away.
inline constexpr std::string_view other_labels = "(other labels)";

inline std::string_view shortened(std::string_view name) { return name.substr(0, max_name_bytes); }

/// Numbers the distinct keys of a table. It is bounded in entries and in text, because a program may make up
/// a new name at every step.
class Names {
 public:
  explicit Names(std::size_t max_entries) : max_entries_(max_entries) {}

  bool contains(std::uint64_t scope, std::string_view name) const {
    return indices_.contains(KeyView{scope, name});
  }

  /// The index of a name within `scope`. A new one gets size(), or nothing when the table is full.
  std::optional<Index> find_or_add(std::uint64_t scope, std::string_view name) {
    if (const auto found = indices_.find(KeyView{scope, name}); found != indices_.end()) return found->second;
    if (indices_.size() >= max_entries_ || text_bytes_ + name.size() > max_text_bytes) return std::nullopt;
    return add(scope, name);
  }

  /// For the few entries that gather what a full table turns away.
  Index find_or_force(std::uint64_t scope, std::string_view name) {
    const auto found = indices_.find(KeyView{scope, name});
    return found != indices_.end() ? found->second : add(scope, name);
  }

  /// A name that a full table turns away becomes other_labels, and counts in `overflow`.
  Index find_or_gather(std::uint64_t scope, std::string_view& name, Count& overflow) {
    if (const std::optional<Index> index = find_or_add(scope, name)) return *index;
    ++overflow;
    name = other_labels;
    return find_or_force(scope, name);
  }

 private:
  static constexpr std::size_t max_text_bytes = std::size_t{2} << 20;

  using KeyView = std::pair<std::uint64_t, std::string_view>;
  struct Hash {
    using is_transparent = void;
    std::size_t operator()(const KeyView& key) const {
      return std::hash<std::string_view>{}(key.second) + key.first;
    }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(const KeyView& left, const KeyView& right) const { return left == right; }
  };

  Index add(std::uint64_t scope, std::string_view name) {
    text_bytes_ += name.size();
    return indices_.emplace(std::pair(scope, std::string(name)), indices_.size()).first->second;
  }

  std::unordered_map<std::pair<std::uint64_t, std::string>, Index, Hash, Equal> indices_;
  std::size_t max_entries_;
  std::size_t text_bytes_ = 0;
};

}  // namespace stiva::profiler
