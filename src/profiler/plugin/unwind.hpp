// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "profiler/plugin/event.hpp"

namespace stiva::profiler {

/// Takes call stacks on the program's threads, without allocating. Unwinding costs as much as a small kernel,
/// so a place that keeps allocating is only sampled. Places are told apart by name and by depth in the stack.
class Unwinder {
 public:
  /// The result points into this object.
  StackSample sample(std::string_view name, std::uint64_t variant = 0);
  StackSample take();

 private:
  std::array<std::uintptr_t, 64> addresses_;
};

}  // namespace stiva::profiler
