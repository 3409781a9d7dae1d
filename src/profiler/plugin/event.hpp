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

/// The call stack of an event. Most have no addresses, and stand for the last stack of the same slot.
struct StackSample {
  static constexpr std::uint32_t slots = 4096;

  std::uint32_t slot = slots;  ///< `slots` for no stack
  std::string_view addresses;  ///< the bytes of return addresses, the innermost first
};

/// What a hook hands to the recording thread.
struct Event {
  enum class Type : std::uint8_t {
    Take,
    Release,
    Copy,
    BeginFence,
    EndFence,
    PushRegion,
    PopRegion,
    CallAllocate,  ///< beneath Kokkos, like the next
    CallFree,
    TeamScratch,
  };

  Type type = Type::Take;
  Kind kind = Kind::Allocation;
  Count thread = 0;
  Nanoseconds time = 0;
  Bytes bytes = 0;
  Memory memory = {};  ///< its label is also the name of a fence, a region or a call
  Memory source = {};  ///< of a copy
  StackSample stack = {};
  Cost cost = {};
  std::uint64_t fence = 0;  ///< pairs the end of a fence with its beginning
  Bytes given = 0;          ///< of team scratch, whose peak is `bytes`

  /// All that the event points to, for whoever copies it.
  std::array<std::string_view*, 5> texts() {
    return {&memory.space, &memory.label, &source.space, &source.label, &stack.addresses};
  }
};

}  // namespace stiva::profiler
