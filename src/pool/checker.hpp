// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "pool/piece.hpp"

namespace stiva::pool {

/// STIVA_CHECK: poisons memory, surrounds loans with guard bytes, and stops the program when either was
/// overwritten. Thread-safe. Every call is ordered on its stream; see MemoryResource for a null one.
class Checker {
 public:
  /// All bits set is a NaN in every floating type.
  static constexpr Pattern floating_poison = 0xffffffff;
  /// A huge integer, and a NaN in a struct's float or double.
  static constexpr Pattern other_poison = 0x7ffbdead;
  static constexpr Pattern guard_pattern = 0x7ffdfdfd;

  explicit Checker(MemoryResource& resource) : resource_(resource) {}

  void lent(const Piece& loan, const Stream& stream);
  void released(const Piece& loan, const Stream* stream);
  /// Checks that the released loans in a range are untouched, and forgets them.
  void reclaim(std::byte* begin, std::byte* end, const Stream* stream);

 private:
  struct Origin {
    std::string label;
    const char* file;
    int line;
    const std::byte* data;
    std::size_t bytes;
    Pattern poison;
  };
  struct Poisoned {
    std::byte* end;
    Origin origin;
  };

  static Origin origin_of(const Piece& loan);
  void fill(const Stream* stream, std::byte* begin, std::byte* end, Pattern pattern);
  void expect(const Stream* stream, const std::byte* begin, const std::byte* end, Pattern pattern,
              const Origin& origin, const char* finding);

  MemoryResource& resource_;
  std::mutex mutex_;
  std::map<std::byte*, Poisoned> poisoned_;  // disjoint, by first byte
};

}  // namespace stiva::pool
