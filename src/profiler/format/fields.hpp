// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <type_traits>

#include <nlohmann/json.hpp>

#include "profiler/format/profile.hpp"

// The keys of the format, for the writer and the reader alike. A key is the name of its member, so none of
// these members may be renamed or dropped.
namespace stiva::profiler {

/// Marks a key that the first release did not write, and that a file may therefore leave out.
struct Added {};

template <class T, class Record>
concept MaybeConst = std::is_same_v<std::remove_const_t<T>, Record>;

// STIVA_RECORD defines for_each_field(record, visit), which calls visit(key, member) for each of its keys.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define STIVA_RECORD(Record, keys) \
  void for_each_field(MaybeConst<Record> auto& record, auto&& visit) { keys }
#define STIVA_KEY(name) visit(#name, record.name);
#define STIVA_ADDED_KEY(name) visit(#name, record.name, Added{});
#define STIVA_KEYS(...) NLOHMANN_JSON_PASTE(STIVA_KEY, __VA_ARGS__)
#define STIVA_ADDED_KEYS(...) NLOHMANN_JSON_PASTE(STIVA_ADDED_KEY, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
STIVA_RECORD(Process, STIVA_KEYS(program, host, pid, rank, ranks, start_unix_us, duration_ns, active_ns,
    finalized))
STIVA_RECORD(Series, STIVA_KEYS(label, bytes))
STIVA_RECORD(Timeline, STIVA_KEYS(time_ns, bytes, held_bytes, series))
STIVA_RECORD(Space, STIVA_KEYS(name, peak_bytes, peak_time_ns, peak_region, peak_held_bytes,
    peak_scratch_bytes, unmatched_frees, timeline))
STIVA_RECORD(Place, STIVA_KEYS(region, count))
STIVA_RECORD(End, STIVA_KEYS(how, signal, message))
STIVA_RECORD(Frame, STIVA_KEYS(function, file, line, module, offset))
STIVA_RECORD(Site, STIVA_KEYS(stack, count)
  STIVA_ADDED_KEYS(bytes, largest_bytes, peak_count, peak_bytes, freed_count, freed_bytes, repeats, fences,
    fence_ns, places, unnested, initialized, timing))
STIVA_RECORD(Cost, STIVA_KEYS(count, call_ns, fresh_pages))
STIVA_RECORD(Timing, STIVA_KEYS(first_ns, last_ns, cost, reusable_cost))
STIVA_RECORD(Direct, STIVA_KEYS(call, space, stack, count, bytes, largest_bytes, live_bytes, timing))
STIVA_RECORD(LiveLabel, STIVA_KEYS(label, count, bytes))
STIVA_RECORD(Failure, STIVA_KEYS(count, call, space, bytes, time_ns, region, stack, live, direct_bytes))
STIVA_RECORD(Paging, STIVA_KEYS(faults, main_faults, main_system_ns, probe_pages, probe_faults, probe_ns))
STIVA_RECORD(Watch, STIVA_KEYS(autopool, sees_host, sees_fresh_pages, paging))
STIVA_RECORD(Label, STIVA_KEYS(label, space, kind, count, bytes, largest_bytes, peak_count, peak_bytes,
    count_at_peak, bytes_at_peak, freed_count, freed_bytes, repeats, lifetime_ns, longest_lifetime_ns, fences,
    fence_ns, places)
  STIVA_ADDED_KEYS(unnested, initialized, sites, timing))
STIVA_RECORD(RegionMemory, STIVA_KEYS(space, allocations, bytes, loans, peak_bytes, peak_held_bytes))
STIVA_RECORD(Region, STIVA_KEYS(name, parent, calls, time_ns, fences, memory) STIVA_ADDED_KEYS(open_calls))
STIVA_RECORD(Spans, STIVA_KEYS(region, thread, begin_ns, duration_ns))
STIVA_RECORD(Window, STIVA_KEYS(opening_rows, time_ns, label, bytes, spans))
STIVA_RECORD(Copy, STIVA_KEYS(from_space, from_label, to_space, to_label, fill, count, bytes))
STIVA_RECORD(Fence, STIVA_KEYS(name, count, time_ns))
STIVA_RECORD(CallTimes, STIVA_KEYS(count, time_ns, waits, polls, own_count, own_ns))
STIVA_RECORD(Operation, STIVA_KEYS(call, label, stack, on_gpu, copy, bytes, first_ns, last_ns, times))
STIVA_RECORD(TeamScratchPeak, STIVA_KEYS(label, given_bytes, peak_bytes))
STIVA_RECORD(Overflow, STIVA_KEYS(labels, regions, copies, fences))
STIVA_RECORD(Profile, STIVA_KEYS(run, writer, process, overflow, spaces, labels, regions, copies, fences,
    spans)
  STIVA_ADDED_KEYS(end, watch, failure, direct, frames, stacks, windows, team_scratch, operations, headers,
    drop_in))
// clang-format on

}  // namespace stiva::profiler
