// SPDX-License-Identifier: Apache-2.0
#pragma once

// What `stiva run` tells the plug-in.
namespace stiva::profiler {

inline constexpr const char* output_variable = "STIVA_PROFILE";
inline constexpr const char* default_output = "stiva-profile.json";

/// Names one `stiva run`, whose processes must not overwrite each other's profiles.
inline constexpr const char* run_variable = "STIVA_PROFILE_RUN";

}  // namespace stiva::profiler
