// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string>

#include "command/report/changes.hpp"
#include "command/report/summary.hpp"

namespace stiva::profiler {

std::string to_report_json(const Summary& summary, const std::optional<Changes>& changes);

/// Chrome's trace format, with a process for each rank. Each counts time from its own Kokkos::initialize.
class Trace {
 public:
  void add(const Profile& profile, Count rank);
  std::string finish();

 private:
  std::string events_;
  Count processes_ = 0;
};

}  // namespace stiva::profiler
