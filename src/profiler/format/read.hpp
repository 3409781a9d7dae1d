// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "profiler/format/profile.hpp"

namespace stiva::profiler {

/// Reads a profile of this or any earlier format version. Every index in the result is in range.
/// Throws std::runtime_error that names the file and the cause. From the first call on, a process that runs
/// out of memory says so and exits with status 2.
Profile read_profile(const std::string& path);

/// Calls `visit(position, profile)` for each in order, while other threads parse the next few.
void for_each_profile(const std::vector<std::string>& paths,
                      const std::function<void(std::size_t, const Profile&)>& visit);

}  // namespace stiva::profiler
