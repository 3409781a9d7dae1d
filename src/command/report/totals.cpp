// SPDX-License-Identifier: Apache-2.0
#include "command/report/totals.hpp"

#include <algorithm>
#include <utility>

#include "profiler/format/family.hpp"
#include "profiler/format/sort.hpp"

namespace stiva::profiler {
namespace {

/// Fewer, such as "flux 0" to "flux 2", are arrays of their own.
constexpr Count least_numbered_labels = 8;

Nanoseconds time_of_faults(const Cost& cost, double page_ns) {
  return static_cast<Nanoseconds>(std::min(static_cast<double>(cost.fresh_pages) * page_ns, 0x1p63));
}

}  // namespace

void LabelTotal::add_tally(const Profile& profile, const Tally& tally, double page_ns) {
  largest_bytes = std::max(largest_bytes, tally.largest_bytes);
  add_to(fences, tally.fences);
  add_to(fence_ns, tally.fence_ns);
  is_nested = is_nested && tally.unnested == 0;
  is_initialized = is_initialized || tally.initialized != 0;
  for (const Place& place : tally.places) add_to(regions[profile.regions[place.region].name], place.count);
  if (tally.timing) add_timing(*tally.timing, page_ns);
}

void LabelTotal::add_site(const Origin& origin, Count allocations) {
  if (origin.frames.empty()) return;
  const std::string caller = origin.frames.size() > 1 ? describe_frame(origin.frames[1], true) : "";
  SiteTotal& site = sites[describe_frame(origin.frames.front(), true) + '\n' + caller];
  add_to(site.count, allocations);
  if (site.origin.frames.empty() || allocations > site.origin_count) site = {site.count, allocations, origin};
}

void LabelTotal::add_timing(const Timing& timing, double page_ns) {
  add_to(timed_count, timing.cost.count);
  add_to(fault_ns, time_of_faults(timing.cost, page_ns));
  add_to(time_ns, time_of_faults(timing.cost, page_ns));
  add_to(time_ns, timing.cost.call_ns);
  add_to(saving_ns, time_of_faults(timing.reusable_cost, page_ns));
  add_to(saving_ns, timing.reusable_cost.call_ns);
}

void LabelTotal::merge(const LabelTotal& other) {
  for (const auto sum : {&LabelTotal::labels, &LabelTotal::count, &LabelTotal::bytes, &LabelTotal::fences,
                         &LabelTotal::fence_ns, &LabelTotal::timed_count, &LabelTotal::time_ns,
                         &LabelTotal::fault_ns, &LabelTotal::saving_ns})
    add_to(this->*sum, other.*sum);
  for (const auto most : {&LabelTotal::largest_bytes, &LabelTotal::ranks})
    this->*most = std::max(this->*most, other.*most);
  recurs = recurs || other.recurs;
  is_initialized = is_initialized || other.is_initialized;
  is_nested = is_nested && other.is_nested;
  for (const auto& [region, allocations] : other.regions) add_to(regions[region], allocations);
  for (const auto& [where, site] : other.sites) add_site(site.origin, site.count);
}

std::string LabelTotal::main_region() const {
  const auto most = std::ranges::max_element(regions, {}, [](const auto& entry) { return entry.second; });
  return most == regions.end() ? "" : most->first;
}

std::vector<const SiteTotal*> LabelTotal::sorted_sites() const {
  std::vector<const SiteTotal*> sorted;
  sorted.reserve(sites.size());
  for (const auto& [where, site] : sites) sorted.push_back(&site);
  sort_largest_first(sorted, &SiteTotal::count);
  return sorted;
}

std::string LabelTotal::wrapper() const {
  return sites.empty() ? "" : sorted_sites().front()->origin.wrapper;
}

bool LabelTotal::shares_wrapper_with(const LabelTotal& other) const {
  return !wrapper().empty() && wrapper() == other.wrapper();
}

void merge_numbered(std::vector<LabelTotal>& totals) {
  std::map<std::pair<std::string, std::string>, std::vector<LabelTotal>> groups;
  for (LabelTotal& total : totals) {
    auto& group = groups[{without_numbers(total.label), total.space}];
    group.push_back(std::move(total));
  }
  totals.clear();
  for (auto& [key, group] : groups) {
    const std::size_t rows =
        group.size() < least_numbered_labels || key.first.find('*') == std::string::npos ? group.size() : 1;
    for (std::size_t i = 0; i < rows; ++i) totals.push_back(std::move(group[i]));
    for (std::size_t i = rows; i < group.size(); ++i) totals.back().merge(group[i]);
    if (rows < group.size()) totals.back().label = key.first;
  }
}

}  // namespace stiva::profiler
