// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "profiler/format/profile.hpp"

namespace stiva::profiler {

/// What one label has live.
struct Level {
  Count count = 0;
  Bytes bytes = 0;
};

}  // namespace stiva::profiler
