// SPDX-License-Identifier: Apache-2.0
#include "command/report/regions.hpp"

#include <algorithm>

namespace stiva::profiler {

void RegionSums::add(const Profile& profile) {
  std::vector<Index> merged;
  merged.reserve(profile.regions.size());
  for (const Region& region : profile.regions) {
    Index index = 0;
    if (!merged.empty()) {
      const Index parent = merged[region.parent];
      index = region_indices_.try_emplace({parent, region.name}, regions_.size()).first->second;
      if (index == regions_.size()) {
        regions_.push_back({region.name, parent, regions_[parent].depth + 1});
        children_.emplace_back();
        children_[parent].push_back(index);
      }
    }
    merged.push_back(index);
    RegionTotal& total = regions_[index];
    add_to(total.calls, region.calls);
    add_to(total.time_ns, region.time_ns);
    add_to(total.fences, region.fences);
    for (const RegionMemory& memory : region.memory) {
      add_to(total.allocations, memory.allocations);
      add_to(total.bytes, memory.bytes);
      add_to(total.loans, memory.loans);
      total.peak_bytes = std::max(total.peak_bytes, memory.peak_bytes);
    }
  }
}

void RegionSums::list_regions(Index region, Index parent, std::vector<RegionTotal>& list) const {
  const Index position = list.size();
  list.push_back(regions_[region]);
  list[position].parent = parent;
  for (const Index child : children_[region]) {
    const Index child_position = list.size();
    list_regions(child, position, list);
    for (const auto figure :
         {&RegionTotal::allocations, &RegionTotal::bytes, &RegionTotal::loans, &RegionTotal::fences})
      add_to(list[position].*figure, list[child_position].*figure);
  }
}

std::vector<RegionTotal> RegionSums::finish() const {
  std::vector<RegionTotal> list;
  list_regions(0, 0, list);
  return list;
}

}  // namespace stiva::profiler
