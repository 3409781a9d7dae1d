// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "profiler/format/profile.hpp"

namespace stiva::profiler {

/// With the regions inside it.
struct RegionTotal {
  std::string name;
  Index parent = 0;
  std::size_t depth = 0;
  Count calls = 0;
  Nanoseconds time_ns = 0;
  Count allocations = 0;
  Bytes bytes = 0;
  Count loans = 0;
  Count fences = 0;
  Bytes peak_bytes = 0;  ///< the highest of any memory space and rank
};

/// Merges the ranks' trees of regions, by the names along each path.
class RegionSums {
 public:
  void add(const Profile& profile);
  /// The whole run, then the tree, depth first.
  std::vector<RegionTotal> finish() const;

 private:
  void list_regions(Index region, Index parent, std::vector<RegionTotal>& list) const;

  std::vector<RegionTotal> regions_{1};
  std::vector<std::vector<Index>> children_{1};
  std::map<std::pair<Index, std::string>, Index> region_indices_;
};

}  // namespace stiva::profiler
