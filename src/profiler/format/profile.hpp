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
inline constexpr std::uint64_t format_version = 1;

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

struct Label {
  std::string label;
  Index space = 0;
  Kind kind = Kind::Allocation;
  Count count = 0;
  Bytes bytes = 0;
  Bytes largest_bytes = 0;
  Count peak_count = 0;
  Bytes peak_bytes = 0;
  Count count_at_peak = 0;
  Bytes bytes_at_peak = 0;
  Count freed_count = 0;
  Bytes freed_bytes = 0;
  Count repeats = 0;
  Nanoseconds lifetime_ns = 0;
  Nanoseconds longest_lifetime_ns = 0;
  Count fences = 0;
  Nanoseconds fence_ns = 0;
  std::vector<Place> places;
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
};

struct Spans {
  std::vector<Index> region;
  std::vector<Count> thread;
  std::vector<Nanoseconds> begin_ns;
  std::vector<Nanoseconds> duration_ns;
};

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
};

}  // namespace stiva::profiler
