// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

#include <stiva/errors.hpp>
#include <stiva/figures.hpp>

// The text of report_peak_usage.
namespace stiva::pool {

STIVA_API std::string format_peaks(const std::vector<PeakReport>& reports);
/// The STIVA_RESERVE line, or nothing if no scratch was taken.
STIVA_API std::string format_reserve_advice(const std::vector<PeakReport>& reports);
/// Added up for each memory space. Nothing if there are none.
STIVA_API std::string format_workspaces(const std::vector<PeakReport>& reports);
/// Nothing if there were no copies.
STIVA_API std::string format_copies(const CopyCounts& counts);

}  // namespace stiva::pool
