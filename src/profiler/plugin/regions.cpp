// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/regions.hpp"

#include <algorithm>
#include <functional>

namespace stiva::profiler {

Spans to_columns(std::vector<Span> spans) {
  std::ranges::sort(spans, {}, &Span::begin);
  Spans columns;
  for (const Span& span : spans) {
    columns.region.push_back(span.region);
    columns.thread.push_back(span.thread);
    columns.begin_ns.push_back(span.begin);
    columns.duration_ns.push_back(span.duration);
  }
  return columns;
}

Regions::Regions(RegionStack& main_thread) : regions_(1), nodes_{Node{0, 1, 0}}, open_{0} {
  names_.find_or_force(max_regions, "");  // a scope that is no region's index
  regions_[0].calls = 1;
  main_thread.thread = main_thread_number;
}

void Regions::push(RegionStack& stack, std::string_view name, Nanoseconds now) {
  const Index parent = current(stack);
  const bool has_room = stack.unrecorded_depth == 0 && nodes_[parent].depth < RegionStack::max_depth;
  const std::optional<Index> found = has_room ? names_.find_or_add(parent, name) : std::nullopt;
  if (!found) {
    ++stack.unrecorded_depth;
    ++overflow_;
    return;
  }
  const Index region = *found;
  if (region == regions_.size()) {
    regions_.push_back({std::string(name), parent, 0, 0, 0, {}, 0});
    nodes_.push_back({nodes_[parent].depth + 1, 0, 0});
  }
  ++regions_[region].calls;
  nodes_[region].sum_of_begins += now;
  if (nodes_[region].open_calls++ == 0) open_.push_back(region);
  if (stack.thread == 0) stack.thread = ++threads_;
  stack.calls.push_back({region, now});
  if (stack.thread == main_thread_number) main_region_ = region;
}

std::optional<Span> Regions::pop(RegionStack& stack, Nanoseconds now) {
  if (stack.unrecorded_depth > 0) {
    --stack.unrecorded_depth;
    return std::nullopt;
  }
  if (stack.calls.empty()) return std::nullopt;
  const auto [region, begin] = stack.calls.back();
  stack.calls.pop_back();
  regions_[region].time_ns += now - begin;
  nodes_[region].sum_of_begins -= begin;
  if (--nodes_[region].open_calls == 0) std::erase(open_, region);
  if (stack.thread == main_thread_number) main_region_ = regions_[region].parent;
  const Span span{region, stack.thread, begin, now - begin};
  keep_if_long(span);
  return span;
}

void Regions::keep_if_long(const Span& span) {
  if (longest_.size() == max_spans) {
    if (span.duration <= longest_.front().duration) return;
    std::ranges::pop_heap(longest_, std::greater{}, &Span::duration);
    longest_.pop_back();
  }
  longest_.push_back(span);
  std::ranges::push_heap(longest_, std::greater{}, &Span::duration);
}

bool Regions::is_inside_repeating(Index region) const {
  do region = regions_[region].parent;
  while (region != 0 && regions_[region].calls == 1);
  return region != 0;
}

RegionMemory& Regions::memory(Index region, Index space) {
  std::vector<RegionMemory>& memory = regions_[region].memory;
  const auto found = std::ranges::find(memory, space, &RegionMemory::space);
  return found != memory.end() ? *found : memory.emplace_back(RegionMemory{.space = space});
}

void Regions::note_levels(Index region, Index space, Bytes in_use, Bytes held) {
  RegionMemory& figures = memory(region, space);
  figures.peak_bytes = std::max(figures.peak_bytes, in_use);
  figures.peak_held_bytes = std::max(figures.peak_held_bytes, held);
}

void Regions::note_levels(Index space, Bytes in_use, Bytes held) {
  for (const Index region : open_) note_levels(region, space, in_use, held);
}

void Regions::describe(Profile& profile) const {
  profile.regions = regions_;
  for (const Index region : open_) {
    const Node& node = nodes_[region];
    profile.regions[region].time_ns += node.open_calls * profile.process.duration_ns - node.sum_of_begins;
    if (region != 0) profile.regions[region].open_calls = node.open_calls;
  }
  profile.spans = to_columns(longest_);
  profile.overflow.regions = overflow_;
}

}  // namespace stiva::profiler
