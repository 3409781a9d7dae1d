// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "profiler/format/profile.hpp"

namespace stiva::profiler {

/// Reads a profile of this or any earlier format version. Every index in the result is in range.
/// Throws std::runtime_error that names the file and the cause.
Profile read_profile(const std::string& path);

}  // namespace stiva::profiler
