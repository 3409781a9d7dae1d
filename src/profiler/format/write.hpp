// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "profiler/format/profile.hpp"

namespace stiva::profiler {

/// The profile as JSON in pure ASCII, which no editor's choice of code page can damage.
std::string to_text(const Profile& profile);

/// Whether a file that begins with `start` is a profile of that run.
bool is_of_run(std::string_view start, const std::string& run);

}  // namespace stiva::profiler
