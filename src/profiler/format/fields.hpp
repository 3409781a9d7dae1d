// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <type_traits>

#include "profiler/format/profile.hpp"

// The keys of the format, for the writer and the reader alike. None may be renamed or dropped.
namespace stiva::profiler {

/// Marks a key that the first release did not write, and that a file may therefore leave out.
struct Added {};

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
  visit("active_events", process.active_events, Added{});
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

void for_each_field(MaybeConst<End> auto& end, auto&& visit) {
  visit("how", end.how);
  visit("signal", end.signal);
  visit("message", end.message);
}

void for_each_field(MaybeConst<Frame> auto& frame, auto&& visit) {
  visit("function", frame.function);
  visit("file", frame.file);
  visit("line", frame.line);
  visit("module", frame.module);
  visit("offset", frame.offset);
}

void for_each_field(MaybeConst<Site> auto& site, auto&& visit) {
  visit("stack", site.stack);
  visit("count", site.count);
}

void for_each_field(MaybeConst<Cost> auto& cost, auto&& visit) {
  visit("count", cost.count);
  visit("call_ns", cost.call_ns);
  visit("fresh_pages", cost.fresh_pages);
}

void for_each_field(MaybeConst<Timing> auto& timing, auto&& visit) {
  visit("first_ns", timing.first_ns);
  visit("last_ns", timing.last_ns);
  visit("cost", timing.cost);
  visit("reusable_cost", timing.reusable_cost);
}

void for_each_field(MaybeConst<Direct> auto& direct, auto&& visit) {
  visit("call", direct.call);
  visit("space", direct.space);
  visit("stack", direct.stack);
  visit("count", direct.count);
  visit("bytes", direct.bytes);
  visit("largest_bytes", direct.largest_bytes);
  visit("live_bytes", direct.live_bytes);
  visit("timing", direct.timing);
}

void for_each_field(MaybeConst<LiveLabel> auto& live, auto&& visit) {
  visit("label", live.label);
  visit("count", live.count);
  visit("bytes", live.bytes);
}

void for_each_field(MaybeConst<Failure> auto& failure, auto&& visit) {
  visit("count", failure.count);
  visit("call", failure.call);
  visit("space", failure.space);
  visit("bytes", failure.bytes);
  visit("time_ns", failure.time_ns);
  visit("region", failure.region);
  visit("stack", failure.stack);
  visit("live", failure.live);
  visit("direct_bytes", failure.direct_bytes);
}

void for_each_field(MaybeConst<Paging> auto& paging, auto&& visit) {
  visit("faults", paging.faults);
  visit("main_faults", paging.main_faults);
  visit("main_system_ns", paging.main_system_ns);
  visit("probe_pages", paging.probe_pages);
  visit("probe_faults", paging.probe_faults);
  visit("probe_ns", paging.probe_ns);
}

void for_each_field(MaybeConst<Watch> auto& watch, auto&& visit) {
  visit("autopool", watch.autopool);
  visit("sees_host", watch.sees_host);
  visit("sees_fresh_pages", watch.sees_fresh_pages);
  visit("paging", watch.paging);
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
  visit("oldest_live_ns", label.oldest_live_ns, Added{});
  visit("lifetime_events", label.lifetime_events, Added{});
  visit("longest_life_events", label.longest_life_events, Added{});
  visit("unnested", label.unnested, Added{});
  visit("sites", label.sites, Added{});
  visit("timing", label.timing, Added{});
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
  visit("open_calls", region.open_calls, Added{});
}

void for_each_field(MaybeConst<Spans> auto& spans, auto&& visit) {
  visit("region", spans.region);
  visit("thread", spans.thread);
  visit("begin_ns", spans.begin_ns);
  visit("duration_ns", spans.duration_ns);
}

void for_each_field(MaybeConst<Detail> auto& detail, auto&& visit) {
  visit("opening_rows", detail.opening_rows);
  visit("time_ns", detail.time_ns);
  visit("label", detail.label);
  visit("bytes", detail.bytes);
  visit("spans", detail.spans);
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
  visit("end", profile.end, Added{});
  visit("watch", profile.watch, Added{});
  visit("failure", profile.failure, Added{});
  visit("direct", profile.direct, Added{});
  visit("frames", profile.frames, Added{});
  visit("stacks", profile.stacks, Added{});
  visit("detail", profile.detail, Added{});
}

}  // namespace stiva::profiler
