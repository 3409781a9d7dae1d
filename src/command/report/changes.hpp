// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

#include "command/report/summary.hpp"

// What has changed from one run to another.
namespace stiva::profiler {

/// A figure that does not apply is 0.
struct Figures {
  Nanoseconds time_ns = 0;
  Bytes peak_bytes = 0;
  Count count = 0;  ///< of allocations; for an operation, of calls
  Count fences = 0;

  bool operator==(const Figures&) const = default;
};

struct Change {
  std::string name;
  std::string part;  ///< a label's memory space, or an operation's call
  Figures before;
  Figures after;
};

/// The lists leave out what is the same in both runs, and have the largest change of time first.
struct Changes {
  Change run;
  std::vector<Change> spaces;
  std::vector<Change> labels;
  std::vector<Change> regions;
  std::vector<Change> operations;
  std::vector<std::string> notes;
};

Changes compare(const Summary& before, const Summary& after);

}  // namespace stiva::profiler
