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

/// Some of a line's calls.
struct Calls {
  Count count = 0;
  Nanoseconds time_ns = 0;

  void add(Count more, Nanoseconds their_ns) {
    add_to(count, more);
    add_to(time_ns, their_ns);
  }
};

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

  // Within a GPU's memory:
  /// The fills and copies that waited, as those do that are given no instance. The time leaves out earlier
  /// kernels, which take as long with one.
  Calls fenced_copies{};
  Calls queued_copies{};  ///< the copies that did not wait, and the time to launch them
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
