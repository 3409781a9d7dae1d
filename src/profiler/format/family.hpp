// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <compare>
#include <functional>
#include <string>
#include <string_view>

#include "profiler/format/profile.hpp"

namespace stiva::profiler {

/// "tmp_*" for "tmp_17": a program may make up a new label at every step.
inline std::string without_numbers(std::string_view label) {
  std::string pattern;
  bool is_in_number = false;
  for (const char letter : label) {
    const bool is_digit = letter >= '0' && letter <= '9';
    if (!is_digit || !is_in_number) pattern += is_digit ? '*' : letter;
    is_in_number = is_digit;
  }
  return pattern;
}

/// The Views of one call stack and memory space whose labels differ only in their numbers. They count as
/// repeats of each other, both when the plug-in records them and when the report looks for the main loop.
struct Family {
  Index stack = 0;
  Index space = 0;
  std::size_t pattern = 0;  ///< a hash, so that long labels do not take up the plug-in's memory

  auto operator<=>(const Family&) const = default;
};

inline Family family_of(const Label& label, Index stack) {
  return {stack, label.space, std::hash<std::string>{}(without_numbers(label.label))};
}

}  // namespace stiva::profiler
