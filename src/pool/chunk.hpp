// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <cstring>
#include <deque>
#include <map>
#include <vector>

#include <stiva/detail/pool/borrower.hpp>

namespace stiva::pool {

class Arena;
struct Block;

/// `alignment` is a power of two.
constexpr std::size_t round_up(std::size_t value, std::size_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

inline std::byte* align_up(std::byte* pointer, std::size_t alignment) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  return pointer + (round_up(address, alignment) - address);
}

/// A copy of a label that needs no heap for the usual lengths, and reuses it for the others.
class StoredLabel {
 public:
  static constexpr std::size_t short_size = 64;

  void assign(std::string_view text) {
    if (text.size() > short_size) [[unlikely]]
      return assign_long(text);
    assign_short(text);
  }
  void assign_short(std::string_view text) {
    const std::size_t size = text.size();
    // Overlapping words: a memcpy of unknown size would cost as much as the rest of a loan.
    if (size >= 8) {
      for (std::size_t i = 0; i + 8 < size; i += 8) copy<8>(text, i);
      copy<8>(text, size - 8);
    } else if (size >= 4) {
      copy<4>(text, 0);
      copy<4>(text, size - 4);
    } else if (size > 0) {
      for (const std::size_t i : {std::size_t{0}, size / 2, size - 1}) copy<1>(text, i);
    }
    size_ = size;
  }
  std::string_view text() const { return {size_ > short_size ? long_.data() : short_.data(), size_}; }

 private:
  template <std::size_t Count>
  void copy(std::string_view text, std::size_t offset) {
    std::memcpy(short_.data() + offset, text.data() + offset, Count);
  }
  [[gnu::cold, gnu::noinline]] void assign_long(std::string_view text) { size_ = long_.assign(text).size(); }

  std::size_t size_ = 0;
  std::array<char, short_size> short_{};
  std::string long_;
};

/// The work that may still use released memory, beyond what its own stream's order takes care of.
struct PendingWork {
  std::vector<std::shared_ptr<Mark>> marks;
  bool is_unmarked = false;  ///< the chunk's own stream must be waited for as a whole
};

/// The gaps above chunks, by size, then block, then offset. No address or history is in the order, so a
/// workload that repeats gets the same memory each time.
using GapIndex = std::map<std::array<std::size_t, 3>, Chunk*>;

/// The memory of a loan, and of the later Views of its lock that are stacked right on top of it. After their
/// release it may wait for pending work.
struct Chunk {
  // A stacked View sets only these.
  std::byte* data = nullptr;
  std::size_t bytes = 0;
  std::uint64_t peaks_before = 0;  ///< see Shard
  Chunk* next = nullptr;           ///< among a borrower's chunks, stacked Views or spare chunks
  StoredLabel label;

  Block* block = nullptr;  ///< null for a loan that has an allocation of its own
  Arena* arena = nullptr;
  Chunk* stacked = nullptr;  ///< the Views on top of the loan, newest first
  std::byte *begin = nullptr, *end = nullptr;
  Chunk *below = this, *above = this;  ///< by address, in a ring through the block's sentinel
  Chunk *older = this, *newer = this;  ///< by age, in a ring through the head of a ChunkList
  std::uint64_t innermost_lock = 0;    ///< the highest lock number among this scratch and the older
  std::size_t room = 0;                ///< for stacked Views; see Arena::open_stack
  std::size_t largest_small = 0;       ///< the arena's, at that time
  bool is_small = false, is_buffer = false;

  // Not set on the warm path of scratch, where nothing reads them.
  ValueKind values = ValueKind::Other;
  std::uint16_t header_bytes = 0;
  Allocator allocator = Allocator::Caching;
  const char* file = nullptr;
  int line = 0;

  GapIndex::iterator gap_entry;
  PendingWork pending;

  std::size_t span() const { return static_cast<std::size_t>(end - begin); }
  /// The free bytes above it.
  std::size_t gap() const { return static_cast<std::size_t>(above->begin - end); }
};

/// One allocation from the memory resource.
struct Block {
  std::byte* allocation = nullptr;
  std::size_t size = 0;
  std::size_t number = 0;  ///< in its heap, by age
  /// Closes the ring of the block's chunks. Its `end` is the first aligned byte and its `begin` is past the
  /// last, so the gaps at both ends of the block need no special case.
  Chunk sentinel;

  bool is_empty() const { return sentinel.above == &sentinel; }
};

using Blocks = std::vector<std::unique_ptr<Block>>;

/// Chunks by age.
struct ChunkList {
  void push(Chunk& chunk) noexcept {
    Chunk& newest = *head.older;
    chunk.older = &newest;
    chunk.newer = &head;
    newest.newer = head.older = &chunk;
  }
  static void remove(Chunk& chunk) noexcept {
    Chunk &older = *chunk.older, &newer = *chunk.newer;
    older.newer = &newer;
    newer.older = &older;
  }
  bool empty() const { return head.older == &head; }
  Chunk& oldest() const { return *head.newer; }
  Chunk& newest() const { return *head.older; }

  Chunk head;
};

/// Recycles the bookkeeping, so that a warm pool does not call malloc.
struct ChunkStore {
  Chunk& get() { return spare != nullptr ? *std::exchange(spare, spare->next) : all.emplace_back(); }
  void put(Chunk& chunk) noexcept { chunk.next = std::exchange(spare, &chunk); }

  Chunk* spare = nullptr;
  std::deque<Chunk> all;
  std::vector<GapIndex::node_type> gap_entries;
};

}  // namespace stiva::pool
