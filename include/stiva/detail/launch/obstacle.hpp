// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include <stiva/errors.hpp>

namespace stiva::detail {

/// What keeps a drop-in from its fast path.
enum class Obstacle {
  None,
  Policy,
  NoResult,
  ResultType,
  ValueType,
  Members,
  LargeValue,
  LaunchBounds,
  Schedule,
  NothingToGain,
  FewIndices,
  Setting,
  Capture,
  NoLabel,
  Count,
};

/// Prints why Kokkos has the call, once for each label. `call` tells calls without one apart.
STIVA_API void trace_obstacle(const char* function, const std::string& label, const void* call,
                              Obstacle obstacle);

}  // namespace stiva::detail
