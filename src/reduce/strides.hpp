// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include <stiva/detail/layout/plan.hpp>

namespace stiva::detail {

/// A stride of 0 repeats what the other dimensions read, so it counts as the longest.
inline bool is_shorter(const Offsets& a, const Offsets& b) {
  return static_cast<std::uint64_t>(a.x - 1) < static_cast<std::uint64_t>(b.x - 1);
}

/// Whether an element's nearest neighbour in memory belongs to another output.
inline bool outputs_are_closer(const AxisPlan& plan) {
  return plan.kept.size > 1 &&
         (plan.reduced.size <= 1 || is_shorter(plan.kept.stride[0], plan.reduced.stride[0]));
}

}  // namespace stiva::detail
