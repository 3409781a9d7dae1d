// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "pool/chunk.hpp"
#include "pool/patterns.hpp"

namespace stiva::pool {

/// STIVA_CHECK: poisons memory, surrounds loans with guard bytes, and stops the program when either was
/// overwritten. On a device each loan costs one kernel at each end, and only finish() waits. Thread-safe.
/// Every call is ordered on its stream; see PatternEngine for a null one.
class Checker {
 public:
  /// A huge integer, and a NaN in a struct's float or double.
  static constexpr Pattern other_poison = 0x7ffbdead;

  explicit Checker(MemoryResource& resource) : resource_(resource) {}

  void lent(const Chunk& loan, const Stream& stream);
  void released(const Chunk& loan, const Stream* stream);
  /// All streams are idle.
  void block_removed(const Block& block);
  /// Waits for the checks that were queued on the stream.
  void finish(const Stream* stream);

 private:
  /// What a range of memory should hold, and what to say if it does not.
  struct Expectation {
    std::byte* begin;
    std::byte* end;
    Pattern pattern;
    const char* finding;
    std::string label;
    const char* file;
    int line;
    const std::byte* data;
    std::size_t bytes;
  };
  struct Queued;

  static Queued& queued();
  static Expectation expect(const Chunk& loan, std::byte* begin, std::byte* end, Pattern pattern,
                            const char* finding);
  Pattern guard_pattern(const Chunk& loan) const;
  Pattern released_pattern(const Chunk& loan) const;
  /// Removes and returns the expectations of the released loans in a range.
  std::vector<Expectation> reclaim(std::byte* begin, std::byte* end);
  /// Both lists are in order of address.
  void check_and_fill(const Stream* stream, const std::vector<Expectation>& checks,
                      const std::vector<MemoryRange>& writes);
  void stop_on_finding() const;
  void note_poisoned_indices(const Chunk& loan, bool is_released) const;

  MemoryResource& resource_;
  std::mutex mutex_;
  std::map<std::byte*, Expectation> poisoned_;  // disjoint, by first byte
};

}  // namespace stiva::pool
