// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/regions.hpp"

#include <algorithm>
#include <functional>

namespace stiva::profiler {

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
    regions_.push_back({std::string(name), parent, 0, 0, 0, {}});
    nodes_.push_back({nodes_[parent].depth + 1, 0, 0});
  }
  ++regions_[region].calls;
  nodes_[region].sum_of_begins += now;
  if (nodes_[region].open_calls++ == 0) open_.push_back(region);
  if (stack.thread == 0) stack.thread = ++threads_;
  stack.frames[stack.depth++] = {region, now};
  if (stack.thread == main_thread_number) main_region_ = region;
}

void Regions::pop(RegionStack& stack, Nanoseconds now) {
  if (stack.unrecorded_depth > 0) {
    --stack.unrecorded_depth;
    return;
  }
  if (stack.depth == 0) return;
  const auto [region, begin] = stack.frames[--stack.depth];
  regions_[region].time_ns += now - begin;
  nodes_[region].sum_of_begins -= begin;
  if (--nodes_[region].open_calls == 0) std::erase(open_, region);
  if (stack.thread == main_thread_number) main_region_ = regions_[region].parent;
  keep_if_long({region, stack.thread, begin, now - begin});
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

void Regions::finish(Profile& profile) {
  for (const Index region : open_)
    regions_[region].time_ns +=
        nodes_[region].open_calls * profile.process.duration_ns - nodes_[region].sum_of_begins;
  std::ranges::sort(longest_, {}, &Span::begin);
  for (const Span& span : longest_) {
    profile.spans.region.push_back(span.region);
    profile.spans.thread.push_back(span.thread);
    profile.spans.begin_ns.push_back(span.begin);
    profile.spans.duration_ns.push_back(span.duration);
  }
  profile.regions = std::move(regions_);
  profile.overflow.regions = overflow_;
}

}  // namespace stiva::profiler
