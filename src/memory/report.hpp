// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

#include <stiva/figures.hpp>

// The text of report_peak_usage.
namespace stiva::detail {

std::string format_peaks(const std::vector<PeakReport>& reports);
/// What follows for the global pool: team scratch, the small workspaces, the copies and the STIVA_RESERVE
/// line.
std::string format_global_extras(const std::vector<PeakReport>& reports,
                                 const std::vector<PeakReport>& workspaces);

}  // namespace stiva::detail
