// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "profiler/format/profile.hpp"

namespace stiva::profiler {

/// One side of a copy, or what is allocated or freed.
struct Memory {
  std::string_view space;
  std::string_view label;
  const void* address = nullptr;
};

/// What a hook hands to the recording thread.
struct Event {
  enum class Type : std::uint8_t {
    Take,
    Release,
    Initialize,      ///< of the View that was just taken
    BeginOperation,  ///< a reduction, a scan or a copy
    EndOperation,
    Poll,
    BeginFence,
    EndFence,
    PushRegion,
    PopRegion,
    CallAllocate,  ///< beneath Kokkos, like the next
    CallFree,
    TeamScratch,
    DropIn,
  };

  Type type = Type::Take;
  Kind kind = Kind::Allocation;
  Call call = Call::Reduce;
  bool on_gpu = false;        ///< of a fence, a reduction or a scan
  bool has_launched = false;  ///< the thread has queued a parallel_for on a GPU since its last event
  Count thread = 0;
  Nanoseconds time = 0;
  Bytes bytes = 0;
  Memory memory = {};           ///< its label is also the name of a fence, a region, a kernel or a call
  Memory source = {};           ///< of a copy
  std::string_view stack = {};  ///< the bytes of return addresses, the innermost first
  Cost cost = {};
  std::uint64_t fence = 0;  ///< pairs the end of a fence with its beginning
  Bytes given = 0;          ///< of team scratch, whose peak is `bytes`

  /// All that the event points to, for whoever copies it.
  std::array<std::string_view*, 5> texts() {
    return {&memory.space, &memory.label, &source.space, &source.label, &stack};
  }
};

}  // namespace stiva::profiler
