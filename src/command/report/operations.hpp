// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "command/report/origins.hpp"
#include "command/report/temporaries.hpp"

// The reductions, scans and copies of a run, and what the drop-in would save on them.
namespace stiva::profiler {

/// The calls of one label on one line, over the ranks.
struct OperationTotal {
  Call call = Call::Reduce;
  std::string label;
  Origin origin;
  Count count = 0;
  Nanoseconds time_ns = 0;
  Count waits = 0;
  Nanoseconds saving_ns = 0;
  bool recurs = false;

  // The fills and copies within a GPU's memory that waited, as those do that are given no instance:
  Count device_copy_waits = 0;
  Nanoseconds device_copy_ns = 0;  ///< without the wait for earlier kernels
};

struct OperationTotals {
  std::vector<OperationTotal> rows;  ///< the longest first
  /// With the headers of Views. Nothing if it cannot be estimated.
  std::optional<Nanoseconds> saving_ns;
  bool are_all_seen = true;
  bool has_gpu = false;
};

class OperationSums {
 public:
  void add(const Profile& profile, const std::vector<Origin>& origins, const MainLoop& loop);
  OperationTotals finish();

 private:
  std::map<std::tuple<Call, std::string, std::string>, OperationTotal> rows_;
  Nanoseconds saving_ns_ = 0;
  bool are_all_seen_ = true;
  bool has_gpu_ = false;
  bool has_own_times_ = true;
};

}  // namespace stiva::profiler
