// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <filesystem>
#include <string>

// What the command and the plug-in agree on.
namespace stiva::profiler {

inline constexpr const char* output_variable = "STIVA_PROFILE";
inline constexpr const char* default_output = "stiva-profile.json";

/// Names one `stiva run`, whose processes must not overwrite each other's profiles.
inline constexpr const char* run_variable = "STIVA_PROFILE_RUN";

/// The file of one process among several: "p.3.json" for "p.json" and the rank 3.
inline std::string with_tag(std::filesystem::path path, const std::string& tag) {
  return path.replace_extension(tag + path.extension().string());
}

}  // namespace stiva::profiler
