// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <stiva/detail/pool/interfaces.hpp>

namespace stiva::pool {

/// Four bytes that repeat through memory, starting at addresses that are multiples of four.
using Pattern = std::uint32_t;

inline constexpr std::uint64_t no_tag = UINT64_MAX;

/// Memory to compare with a pattern, to overwrite with one, or both in that order.
struct MemoryRange {
  std::byte* begin = nullptr;
  std::size_t bytes = 0;
  std::uint64_t tag = no_tag;  ///< of its first byte, counting up from there; no_tag compares nothing
  Pattern expected = 0;
  Pattern written = 0;
  bool is_written = false;
};

/// Compares memory with patterns and fills it with them.
class STIVA_API PatternEngine {
 public:
  virtual ~PatternEngine() = default;
  /// Works through ranges that do not overlap, ordered on the stream. A null stream means that all earlier
  /// work is done, and the call then waits for its own.
  virtual void check_and_fill(const Stream* stream, std::span<const MemoryRange> ranges) = 0;
  /// The lowest tag of a byte that a finished check found to differ, or no_tag. Does not block.
  virtual std::uint64_t first_difference() const = 0;
};

/// For memory that the host can touch. Each call is done when it returns.
STIVA_API PatternEngine& host_patterns();

}  // namespace stiva::pool
