// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// One process' profile, as docs/profile-format.md describes it. It holds measurements only: what they mean
// is for the command to decide, so that a later release can give better advice from an old file.
namespace stiva::profiler {

inline constexpr std::string_view format_name = "stiva-profile";

/// Version 2 marks the profile of an unfinished run, which a reader of version 1 would take for a whole one.
inline constexpr std::uint64_t newest_format_version = 2;

using Count = std::uint64_t;
using Bytes = std::uint64_t;
using Nanoseconds = std::uint64_t;
using Index = std::uint64_t;

/// Totals of bytes can outgrow 64 bits in a long run; they stop at the top instead of wrapping.
inline void add_to(std::uint64_t& total, std::uint64_t amount) {
  total = total + amount < total ? std::numeric_limits<std::uint64_t>::max() : total + amount;
}

enum class Kind { Allocation, Block, Scratch, Buffer };
inline constexpr std::string_view kind_names[] = {"allocation", "block", "scratch", "buffer"};
inline std::string_view name_of(Kind kind) { return kind_names[static_cast<int>(kind)]; }
inline bool is_loan(Kind kind) { return kind == Kind::Scratch || kind == Kind::Buffer; }

/// What a loan of `bytes` takes up on a stack of that memory space.
inline Bytes size_on_stack(std::string_view space, Bytes bytes) {
  const Bytes alignment = space == "Host" ? 64 : 256;
  return (bytes + alignment - 1) / alignment * alignment;
}

/// Kokkos' name of a memory space, pinned memory included.
inline bool is_host_space(std::string_view space) { return space.find("Host") != std::string_view::npos; }

struct Process {
  std::string program;
  std::string host;
  Count pid = 0;
  std::optional<Count> rank;
  std::optional<Count> ranks;
  Count start_unix_us = 0;
  Nanoseconds duration_ns = 0;
  Nanoseconds active_ns = 0;
  bool finalized = false;
};

enum class Ending { Running, Finalize, Exit, Signal, Exception };
inline constexpr std::string_view ending_names[] = {"running", "finalize", "exit", "signal", "exception"};
inline std::string_view name_of(Ending ending) { return ending_names[static_cast<int>(ending)]; }

/// How the run ended.
struct End {
  Ending how = Ending::Finalize;
  Count signal = 0;     ///< the last that was caught, which the program may have survived
  std::string message;  ///< of an uncaught exception

  bool is_finished() const { return how == Ending::Finalize || how == Ending::Exit; }
};

struct Series {
  Index label = 0;
  std::vector<Bytes> bytes;
};

struct Timeline {
  std::vector<Nanoseconds> time_ns;
  std::vector<Bytes> bytes;
  std::vector<Bytes> held_bytes;
  std::vector<Series> series;
};

struct Space {
  std::string name;
  Bytes peak_bytes = 0;
  Nanoseconds peak_time_ns = 0;
  Index peak_region = 0;
  Bytes peak_held_bytes = 0;
  Bytes peak_scratch_bytes = 0;
  Count unmatched_frees = 0;
  Timeline timeline;
};

struct Place {
  Index region = 0;
  Count count = 0;
};

/// A function in a call stack. What is not known is empty, or 0.
struct Frame {
  std::string function;
  std::string file;
  Count line = 0;
  std::string module;
  Count offset = 0;
};

/// Indices of frames, the innermost first.
using Stack = std::vector<Index>;

/// What the calls beneath Kokkos took to allocate and free some memory.
struct Cost {
  Count count = 0;
  Nanoseconds call_ns = 0;
  Count fresh_pages = 0;  ///< host pages that were not resident, and so fault when they are first used

  Cost& operator+=(const Cost& other) {
    for (const auto part : {&Cost::count, &Cost::call_ns, &Cost::fresh_pages})
      add_to(this->*part, other.*part);
    return *this;
  }
};

struct Timing {
  Nanoseconds first_ns = 0;  ///< when the first was allocated
  Nanoseconds last_ns = 0;
  Cost cost;
  Cost reusable_cost;  ///< of those that memory freed earlier could have served
};

/// What some allocations or loans add up to.
struct Tally {
  Count count = 0;
  Bytes bytes = 0;
  Bytes largest_bytes = 0;
  Count peak_count = 0;
  Bytes peak_bytes = 0;
  Count freed_count = 0;
  Bytes freed_bytes = 0;
  Count repeats = 0;  ///< taken after one was freed
  Count fences = 0;
  Nanoseconds fence_ns = 0;
  std::vector<Place> places;
  std::optional<Count> unnested;
  std::optional<Count> initialized;
  std::optional<Timing> timing;
};

/// The allocations of one label from one call stack. Before release 0.2 it had only a sampled count.
struct Site : Tally {
  Index stack = 0;
};

struct Label : Tally {
  std::string label;
  Index space = 0;
  Kind kind = Kind::Allocation;
  Count count_at_peak = 0;
  Bytes bytes_at_peak = 0;
  Nanoseconds lifetime_ns = 0;
  Nanoseconds longest_lifetime_ns = 0;
  std::vector<Site> sites;
};

/// Allocations from one call stack that did not come through Kokkos.
struct Direct {
  std::string call;
  std::string space;
  std::optional<Index> stack;
  Count count = 0;
  Bytes bytes = 0;
  Bytes largest_bytes = 0;
  Bytes live_bytes = 0;
  Timing timing;
};

struct LiveLabel {
  Index label = 0;
  Count count = 0;
  Bytes bytes = 0;
};

/// The last allocation that failed.
struct Failure {
  Count count = 0;  ///< of all failures
  std::string call;
  std::string space;
  Bytes bytes = 0;
  Nanoseconds time_ns = 0;
  Index region = 0;
  std::optional<Index> stack;
  std::vector<LiveLabel> live;
  Bytes direct_bytes = 0;
};

/// Page faults during the run, and what a probe of fresh memory took.
struct Paging {
  Count faults = 0;
  Count main_faults = 0;  ///< of the thread that started Kokkos
  Nanoseconds main_system_ns = 0;
  Count probe_pages = 0;
  Count probe_faults = 0;
  Nanoseconds probe_ns = 0;
};

/// There when the calls beneath Kokkos were watched.
struct Watch {
  bool autopool = false;
  bool sees_host = false;
  bool sees_fresh_pages = false;
  Paging paging;
};

struct RegionMemory {
  Index space = 0;
  Count allocations = 0;
  Bytes bytes = 0;
  Count loans = 0;
  Bytes peak_bytes = 0;
  Bytes peak_held_bytes = 0;
};

struct Region {
  std::string name;
  Index parent = 0;
  Count calls = 0;
  Nanoseconds time_ns = 0;
  Count fences = 0;
  std::vector<RegionMemory> memory;
  Count open_calls = 0;
};

/// Of each region in the tree, where the whole run has depth 0.
inline std::vector<std::size_t> depths_of(const std::vector<Region>& regions) {
  std::vector<std::size_t> depths(regions.size());
  for (Index i = 1; i < regions.size(); ++i) depths[i] = depths[regions[i].parent] + 1;
  return depths;
}

struct Spans {
  std::vector<Index> region;
  std::vector<Count> thread;
  std::vector<Nanoseconds> begin_ns;
  std::vector<Nanoseconds> duration_ns;
};

/// Every change during one part of the run: the bytes that a label has live after it.
struct Window {
  Count opening_rows = 0;  ///< the first rows give what was live before
  std::vector<Nanoseconds> time_ns;
  std::vector<Index> label;
  std::vector<Bytes> bytes;
  Spans spans;
};

/// Kokkos reports deep_copy(view, value) as a copy of the View's whole size from a host array of this name.
inline bool names_scalar(std::string_view label) { return label == "Scalar" || label == "(none)"; }

struct Copy {
  Index from_space = 0;
  std::string from_label;
  Index to_space = 0;
  std::string to_label;
  bool fill = false;
  Count count = 0;
  Bytes bytes = 0;
};

struct Fence {
  std::string name;
  Count count = 0;
  Nanoseconds time_ns = 0;
};

/// The host's time in some calls.
struct CallTimes {
  Count count = 0;
  Nanoseconds time_ns = 0;
  Count waits = 0;      ///< the calls that waited for a GPU
  Count polls = 0;      ///< those of them in which Stiva delivered the result
  Count own_count = 0;  ///< the calls that waited, and whose time is known apart from earlier kernels'
  Nanoseconds own_ns = 0;
};

enum class Call { Reduce, Scan, Copy };
inline constexpr std::string_view call_names[] = {"parallel_reduce", "parallel_scan", "deep_copy"};
inline std::string_view name_of(Call call) { return call_names[static_cast<int>(call)]; }

/// The reductions, scans or copies of one label from one call stack.
struct Operation {
  Call call = Call::Reduce;
  std::string label;
  Index stack = 0;
  bool on_gpu = false;
  std::optional<Index> copy;  ///< of a deep_copy: its spaces and labels
  Bytes bytes = 0;
  Nanoseconds first_ns = 0;
  Nanoseconds last_ns = 0;
  CallTimes times;
};

/// The TeamScratch objects with one label. Both sizes are for each team.
struct TeamScratchPeak {
  std::string label;
  Bytes given_bytes = 0;
  Bytes peak_bytes = 0;
};

/// Events that came when their table was full.
struct Overflow {
  Count labels = 0;
  Count regions = 0;
  Count copies = 0;
  Count fences = 0;
};

struct Profile {
  std::string run;
  std::string writer;
  Process process;
  Overflow overflow;
  std::vector<Space> spaces;
  std::vector<Label> labels;
  std::vector<Region> regions;  ///< the first is the whole run; a parent comes before its children
  std::vector<Copy> copies;
  std::vector<Fence> fences;
  Spans spans;
  std::optional<End> end;
  std::optional<Watch> watch;
  std::optional<Failure> failure;
  std::vector<Direct> direct;
  std::vector<Frame> frames;
  std::vector<Stack> stacks;
  std::vector<Window> windows;  ///< in order, and apart from each other
  std::vector<TeamScratchPeak> team_scratch;
  std::optional<std::vector<Operation>> operations;
  CallTimes headers;  ///< Kokkos' copies of the headers of new Views to a GPU
  bool drop_in = false;

  bool is_finished() const { return !end || end->is_finished(); }
};

}  // namespace stiva::profiler
