// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string>

#include "command/report/changes.hpp"
#include "command/report/summary.hpp"

namespace stiva::profiler {

std::string to_report_json(const Summary& summary, const std::optional<Changes>& changes);

}  // namespace stiva::profiler
