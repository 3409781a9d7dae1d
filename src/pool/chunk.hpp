// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <cstring>
#include <deque>
#include <map>
#include <memory_resource>
#include <span>
#include <vector>

#include <stiva/detail/pool/borrower.hpp>

namespace stiva::pool {

class Arena;
class Heap;
struct Shard;

/// `alignment` is a power of two.
constexpr std::size_t round_up(std::size_t value, std::size_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

inline std::byte* align_up(std::byte* pointer, std::size_t alignment) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  return pointer + (round_up(address, alignment) - address);
}

/// One allocation from the memory resource.
struct Block {
  std::byte* allocation = nullptr;
  std::size_t size = 0;
  std::span<std::byte> aligned;  ///< the part that chunks tile
  Heap* heap = nullptr;
  std::size_t number = 0;  ///< in its heap, by age
  Chunk* lowest = nullptr;

  std::byte* end() const { return allocation + size; }
};

using Blocks = std::vector<std::unique_ptr<Block>>;

/// A copy of a label that needs no heap for the usual lengths, and reuses it for the others.
class StoredLabel {
 public:
  static constexpr std::size_t short_size = 64;

  void assign(std::string_view text) {
    const std::size_t size = text.size();
    // Overlapping words: a memcpy of unknown size would cost as much as the rest of a loan.
    if (size > short_size) {
      assign_long(text);
    } else if (size >= 8) {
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
  [[gnu::cold, gnu::noinline]] void assign_long(std::string_view text) { long_.assign(text); }

  std::size_t size_ = 0;
  std::array<char, short_size> short_{};
  std::string long_;
};

/// The work that may still use released memory, beyond what its own stream's order takes care of.
struct PendingWork {
  std::vector<std::shared_ptr<Mark>> marks;
  bool is_unmarked = false;  ///< the chunk's own stream must be waited for as a whole

  bool any() const { return is_unmarked || !marks.empty(); }
};

/// Free chunks by size, then block, then offset. No address or history is in the order, so a workload that
/// repeats gets the same memory each time.
using FreeIndex = std::pmr::map<std::array<std::size_t, 3>, Chunk*>;

/// A range of a block: a loan, a released loan that waits for pending work, or free memory.
struct Chunk {
  Block* block = nullptr;  ///< null for a loan that has an allocation of its own
  std::byte* begin = nullptr;
  Chunk* below = nullptr;
  std::byte* end = nullptr;
  bool is_free = false;
  Chunk* above = nullptr;

  // Of a loan.
  bool is_buffer = false;
  ValueKind values = ValueKind::Other;
  std::uint16_t header_bytes = 0;
  Allocator allocator = Allocator::Caching;
  SpacePool* space = nullptr;
  Shard* shard = nullptr;
  Arena* arena = nullptr;
  Chunk* older = nullptr;  ///< in a ChunkList
  Chunk* newer = nullptr;
  Chunk* next = nullptr;  ///< among a borrower's loans, or among spare chunks
  std::byte* data = nullptr;
  std::size_t bytes = 0;
  std::uint64_t peaks_before = 0;  ///< see Ledger
  std::uint64_t newest_lock = 0;   ///< see Arena::place
  const char* file = nullptr;
  int line = 0;
  StoredLabel label;

  FreeIndex::iterator index_entry;
  PendingWork pending;

  std::size_t span() const { return static_cast<std::size_t>(end - begin); }
};

/// Chunks by age.
class ChunkList {
 public:
  void push(Chunk& chunk) noexcept {
    chunk.older = newest_;
    chunk.newer = nullptr;
    (newest_ != nullptr ? newest_->newer : oldest_) = &chunk;
    newest_ = &chunk;
    ++size_;
  }
  void remove(Chunk& chunk) noexcept {
    (chunk.older != nullptr ? chunk.older->newer : oldest_) = chunk.newer;
    (chunk.newer != nullptr ? chunk.newer->older : newest_) = chunk.older;
    --size_;
  }
  /// Moves the oldest to the front of a chain that is linked by `next`.
  void move_oldest_to(Chunk*& chain) noexcept {
    Chunk& chunk = *oldest_;
    remove(chunk);
    chunk.next = std::exchange(chain, &chunk);
  }

  Chunk* oldest() const { return oldest_; }
  Chunk* newest() const { return newest_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

 private:
  Chunk* oldest_ = nullptr;
  Chunk* newest_ = nullptr;
  std::size_t size_ = 0;
};

/// Recycles the bookkeeping, so that a warm pool does not call malloc.
class ChunkStore {
 public:
  Chunk& get() { return spare_ != nullptr ? *std::exchange(spare_, spare_->next) : make(); }
  void put(Chunk& chunk) noexcept { chunk.next = std::exchange(spare_, &chunk); }
  std::pmr::memory_resource& index_entries() { return index_entries_; }

 private:
  [[gnu::cold, gnu::noinline]] Chunk& make() { return all_.emplace_back(); }

  Chunk* spare_ = nullptr;
  std::deque<Chunk> all_;
  std::pmr::unsynchronized_pool_resource index_entries_{std::pmr::new_delete_resource()};
};

}  // namespace stiva::pool
