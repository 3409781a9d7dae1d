// SPDX-License-Identifier: Apache-2.0
#include "profiler/command/summary.hpp"

#include <algorithm>
#include <cctype>
#include <functional>
#include <numeric>
#include <stdexcept>

#include <stiva/detail/support/settings.hpp>
#include <stiva/detail/support/text.hpp>

#include "profiler/command/temporaries.hpp"

namespace stiva::profiler {
namespace {

/// The positions of `sizes`, largest first, ties in their order.
std::vector<std::size_t> descending_order(const std::vector<double>& sizes) {
  std::vector<std::size_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t position) { return std::pair(-sizes[position], position); });
  return order;
}

template <class Map, class Size>
auto largest_first(Map& map, Size size) {
  std::vector<typename Map::mapped_type*> values;
  std::vector<double> sizes;
  for (auto& [key, value] : map) {
    values.push_back(&value);
    sizes.push_back(static_cast<double>(std::invoke(size, value)));
  }
  std::vector<typename Map::mapped_type> result;
  for (const std::size_t position : descending_order(sizes)) result.push_back(std::move(*values[position]));
  return result;
}

void add_label(LabelTotal& total, const Profile& profile, const Label& label, Count count, Bytes bytes) {
  if (total.ranks++ == 0) {
    total.label = label.label;
    total.space = profile.spaces[label.space].name;
    total.kind = label.kind;
  }
  add_to(total.count, count);
  add_to(total.bytes, bytes);
  total.largest_bytes = std::max(total.largest_bytes, label.largest_bytes);
  add_to(total.fences, label.fences);
  add_to(total.fence_ns, label.fence_ns);
  for (const Place& place : label.places)
    add_to(total.regions[profile.regions[place.region].name], place.count);
}

bool is_host(std::string_view space) { return space.find("Host") != std::string_view::npos; }

const char* direction_of(std::string_view from, std::string_view to) {
  if (is_host(from)) return is_host(to) ? "on_host" : "to_device";
  return is_host(to) ? "to_host" : "on_device";
}

/// The line is pasted into a shell, so it has only names that Stiva itself would read.
bool can_reserve(const std::string& space) {
  if (!std::ranges::all_of(space, [](unsigned char letter) { return std::isalpha(letter) != 0; }))
    return false;
  const std::string setting = space + "=1";
  try {
    detail::parse_settings(
        [&](std::string_view variable) { return variable == "STIVA_RESERVE" ? setting.c_str() : nullptr; });
    return true;
  } catch (const std::invalid_argument&) {
    return false;
  }
}

}  // namespace

std::string series_name(const Label& label) {
  return is_loan(label.kind) ? label.label + " (" + std::string(name_of(label.kind)) + ')' : label.label;
}

std::string LabelTotal::main_region() const {
  const auto most = std::ranges::max_element(regions, {}, [](const auto& entry) { return entry.second; });
  return most == regions.end() ? "" : most->first;
}

std::string Summary::reserve_setting(Bytes SpaceTotal::* size) const {
  std::string setting;
  for (const SpaceTotal& space : spaces) {
    if (space.*size == 0 || !can_reserve(space.name)) continue;
    setting += (setting.empty() ? "" : ",") + space.name + '=' + detail::format_size_setting(space.*size);
  }
  return setting;
}

void Summariser::add(const Profile& profile, Count rank) {
  if (summary_.ranks++ == 0) summary_.program = profile.process.program;
  summary_.duration_ns = std::max(summary_.duration_ns, profile.process.duration_ns);
  launches_.emplace(profile.process.program, profile.process.ranks.value_or(0));
  ranks_.insert(rank);
  expected_ranks_ = std::max(expected_ranks_, profile.process.ranks.value_or(0));
  unfinalized_ += profile.process.finalized ? 0 : 1;
  add_to(overflow_.labels, profile.overflow.labels);
  add_to(overflow_.regions, profile.overflow.regions);

  for (Index space = 0; space < profile.spaces.size(); ++space) add_space(profile, space, rank);
  for (const Label& label : profile.labels) {
    const Labels::key_type key{label.label, profile.spaces[label.space].name, label.kind};
    add_label(labels_[key], profile, label, label.count, label.bytes);
    if (is_temporary(profile, label))
      add_label(temporaries_[key], profile, label, label.freed_count, label.freed_bytes);
  }
  add_regions(profile);
  add_copies(profile);
  for (const Fence& fence : profile.fences) {
    Fence& total = fences_[fence.name];
    total.name = fence.name;
    add_to(total.count, fence.count);
    add_to(total.time_ns, fence.time_ns);
  }
}

void Summariser::add_space(const Profile& profile, Index index, Count rank) {
  const Space& space = profile.spaces[index];
  SpaceTotal& total = spaces_[space.name];
  const bool is_first = total.ranks++ == 0;
  total.name = space.name;
  total.min_peak_bytes = is_first ? space.peak_bytes : std::min(total.min_peak_bytes, space.peak_bytes);
  total.mean_peak_bytes += static_cast<double>(space.peak_bytes);
  total.peak_held_bytes = std::max(total.peak_held_bytes, space.peak_held_bytes);
  total.reserve_bytes = std::max(total.reserve_bytes, space.peak_scratch_bytes);
  total.estimated_reserve_bytes =
      std::max(total.estimated_reserve_bytes, estimate_pooled_scratch(profile, index));
  add_to(total.unmatched_frees, space.unmatched_frees);
  // The lowest rank wins a tie, in whatever order the shell lists the files.
  if (!is_first && std::pair(space.peak_bytes, total.peak_rank) <= std::pair(total.peak_bytes, rank)) return;

  total.peak_rank = rank;
  total.peak_bytes = space.peak_bytes;
  total.peak_time_ns = space.peak_time_ns;
  total.duration_ns = profile.process.duration_ns;
  total.peak_region = profile.regions[space.peak_region].name;
  std::map<const Label*, Label> live;
  for (const Label& label : profile.labels)
    if (label.space == index && label.count_at_peak > 0) live.emplace(&label, label);
  total.live_at_peak = largest_first(live, &Label::bytes_at_peak);
  total.timeline = space.timeline;
  total.series_names.clear();
  for (const Series& series : space.timeline.series)
    total.series_names.push_back(series_name(profile.labels[series.label]));
}

void Summariser::add_regions(const Profile& profile) {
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
    }
  }
}

void Summariser::add_copies(const Profile& profile) {
  for (const Copy& copy : profile.copies) {
    const std::string& from = profile.spaces[copy.from_space].name;
    const std::string& to = profile.spaces[copy.to_space].name;
    CopyTotal& total = copies_[{from, copy.from_label, to, copy.to_label, copy.fill}];
    if (total.direction.empty())
      total = {copy.fill ? "fill" : direction_of(from, to), from, copy.from_label, to, copy.to_label};
    add_to(total.count, copy.count);
    add_to(total.bytes, copy.bytes);
  }
}

void Summariser::list_regions(Index region, Index parent, std::vector<RegionTotal>& list) const {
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

std::vector<std::string> Summariser::notes() const {
  using std::to_string;
  std::vector<std::string> notes;
  if (launches_.size() > 1 || ranks_.size() < summary_.ranks)
    notes.emplace_back(
        "These files are not the ranks of one run: a rank occurs twice, or their programs or numbers of "
        "ranks differ.");
  if (ranks_.size() < expected_ranks_)
    notes.push_back("The run had " + to_string(expected_ranks_) + " ranks; this covers " +
                    to_string(ranks_.size()) + " of them.");
  if (unfinalized_ > 0)
    notes.push_back("The program ended without Kokkos::finalize in " + to_string(unfinalized_) + " of " +
                    to_string(summary_.ranks) + " profiles.");
  if (overflow_.labels > 0)
    notes.push_back("The run had more labels than a profile lists; " + to_string(overflow_.labels) +
                    " allocations and loans count under \"(other labels)\".");
  if (overflow_.regions > 0)
    notes.push_back("The run had more regions than a profile lists; " + to_string(overflow_.regions) +
                    " calls count as the region around them.");
  return notes;
}

Summary Summariser::finish() {
  summary_.notes = notes();
  for (auto& [name, space] : spaces_) {
    if (space.ranks < summary_.ranks) space.min_peak_bytes = 0;
    space.mean_peak_bytes /= static_cast<double>(summary_.ranks);
  }
  summary_.spaces = largest_first(spaces_, &SpaceTotal::peak_bytes);
  summary_.temporaries =
      largest_first(temporaries_, [](const LabelTotal& total) { return cost_of(total.count, total.bytes); });
  summary_.labels = largest_first(labels_, &LabelTotal::bytes);
  list_regions(0, 0, summary_.regions);
  std::map<std::string, CopyTotal> directions;
  for (const auto& [key, copy] : copies_) {
    CopyTotal& total = directions[copy.direction];
    total.direction = copy.direction;
    add_to(total.count, copy.count);
    add_to(total.bytes, copy.bytes);
  }
  summary_.directions = largest_first(directions, &CopyTotal::bytes);
  summary_.copies = largest_first(copies_, &CopyTotal::bytes);
  summary_.fences = largest_first(fences_, &Fence::count);
  return std::move(summary_);
}

}  // namespace stiva::profiler
