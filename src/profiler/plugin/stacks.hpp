// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "profiler/plugin/names.hpp"

namespace stiva::profiler {

/// The distinct call stacks of a run, and the source lines of their addresses.
class Stacks {
 public:
  /// The index of a stack with no frames, which stands for those that a full table turns away.
  static constexpr Index empty = 0;

  Stacks() { find({}); }

  Index find(std::string_view addresses);

  bool has_unresolved() const;
  /// Asks the program stiva-symbols about the addresses that are new. What it cannot tell stays unknown.
  /// That can take seconds, in which it keeps calling `meanwhile`, which may add stacks.
  void resolve(const std::function<void()>& meanwhile);

  /// An address that is not resolved yet is left out.
  void describe(Profile& profile) const;

 private:
  static constexpr std::size_t max_stacks = 8192;

  Names names_{max_stacks};
  std::vector<std::vector<std::uintptr_t>> stacks_;
  std::size_t resolved_stacks_ = 1;
  std::vector<Frame> frames_;
  std::map<std::uintptr_t, Stack> frames_of_;  ///< several where calls were inlined
};

}  // namespace stiva::profiler
