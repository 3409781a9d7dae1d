// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <stiva/errors.hpp>
#include <stiva/figures.hpp>

// The figures of TeamScratch, by label.
namespace stiva::detail {

/// Kernels raise `peak`, which must last until close_team_peaks().
STIVA_API void note_team_scratch(const std::string& label, std::size_t bytes, std::uint32_t* peak);
/// Reads every peak for the last time, and tells the profiler.
STIVA_API void close_team_peaks();
STIVA_API std::vector<TeamScratchUsage> team_peaks();

}  // namespace stiva::detail
