// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <type_traits>

#include "profiler/format/profile.hpp"

// The keys of format version 1, for the writer and the reader alike. None may be renamed or dropped, and one
// that is added later must be a std::optional, which the reader lets a file leave out.
namespace stiva::profiler {

template <class T, class Record>
concept MaybeConst = std::is_same_v<std::remove_const_t<T>, Record>;

void for_each_field(MaybeConst<Process> auto& process, auto&& visit) {
  visit("program", process.program);
  visit("host", process.host);
  visit("pid", process.pid);
  visit("rank", process.rank);
  visit("ranks", process.ranks);
  visit("start_unix_us", process.start_unix_us);
  visit("duration_ns", process.duration_ns);
  visit("active_ns", process.active_ns);
  visit("finalized", process.finalized);
}

void for_each_field(MaybeConst<Series> auto& series, auto&& visit) {
  visit("label", series.label);
  visit("bytes", series.bytes);
}

void for_each_field(MaybeConst<Timeline> auto& timeline, auto&& visit) {
  visit("time_ns", timeline.time_ns);
  visit("bytes", timeline.bytes);
  visit("held_bytes", timeline.held_bytes);
  visit("series", timeline.series);
}

void for_each_field(MaybeConst<Space> auto& space, auto&& visit) {
  visit("name", space.name);
  visit("peak_bytes", space.peak_bytes);
  visit("peak_time_ns", space.peak_time_ns);
  visit("peak_region", space.peak_region);
  visit("peak_held_bytes", space.peak_held_bytes);
  visit("peak_scratch_bytes", space.peak_scratch_bytes);
  visit("unmatched_frees", space.unmatched_frees);
  visit("timeline", space.timeline);
}

void for_each_field(MaybeConst<Place> auto& place, auto&& visit) {
  visit("region", place.region);
  visit("count", place.count);
}

void for_each_field(MaybeConst<Label> auto& label, auto&& visit) {
  visit("label", label.label);
  visit("space", label.space);
  visit("kind", label.kind);
  visit("count", label.count);
  visit("bytes", label.bytes);
  visit("largest_bytes", label.largest_bytes);
  visit("peak_count", label.peak_count);
  visit("peak_bytes", label.peak_bytes);
  visit("count_at_peak", label.count_at_peak);
  visit("bytes_at_peak", label.bytes_at_peak);
  visit("freed_count", label.freed_count);
  visit("freed_bytes", label.freed_bytes);
  visit("repeats", label.repeats);
  visit("lifetime_ns", label.lifetime_ns);
  visit("longest_lifetime_ns", label.longest_lifetime_ns);
  visit("fences", label.fences);
  visit("fence_ns", label.fence_ns);
  visit("places", label.places);
}

void for_each_field(MaybeConst<RegionMemory> auto& memory, auto&& visit) {
  visit("space", memory.space);
  visit("allocations", memory.allocations);
  visit("bytes", memory.bytes);
  visit("loans", memory.loans);
  visit("peak_bytes", memory.peak_bytes);
  visit("peak_held_bytes", memory.peak_held_bytes);
}

void for_each_field(MaybeConst<Region> auto& region, auto&& visit) {
  visit("name", region.name);
  visit("parent", region.parent);
  visit("calls", region.calls);
  visit("time_ns", region.time_ns);
  visit("fences", region.fences);
  visit("memory", region.memory);
}

void for_each_field(MaybeConst<Spans> auto& spans, auto&& visit) {
  visit("region", spans.region);
  visit("thread", spans.thread);
  visit("begin_ns", spans.begin_ns);
  visit("duration_ns", spans.duration_ns);
}

void for_each_field(MaybeConst<Copy> auto& copy, auto&& visit) {
  visit("from_space", copy.from_space);
  visit("from_label", copy.from_label);
  visit("to_space", copy.to_space);
  visit("to_label", copy.to_label);
  visit("fill", copy.fill);
  visit("count", copy.count);
  visit("bytes", copy.bytes);
}

void for_each_field(MaybeConst<Fence> auto& fence, auto&& visit) {
  visit("name", fence.name);
  visit("count", fence.count);
  visit("time_ns", fence.time_ns);
}

void for_each_field(MaybeConst<Overflow> auto& overflow, auto&& visit) {
  visit("labels", overflow.labels);
  visit("regions", overflow.regions);
  visit("copies", overflow.copies);
  visit("fences", overflow.fences);
}

void for_each_field(MaybeConst<Profile> auto& profile, auto&& visit) {
  visit("run", profile.run);
  visit("writer", profile.writer);
  visit("process", profile.process);
  visit("overflow", profile.overflow);
  visit("spaces", profile.spaces);
  visit("labels", profile.labels);
  visit("regions", profile.regions);
  visit("copies", profile.copies);
  visit("fences", profile.fences);
  visit("spans", profile.spans);
}

}  // namespace stiva::profiler
