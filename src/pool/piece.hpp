// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <cstring>
#include <deque>
#include <map>
#include <memory_resource>
#include <vector>

#include <stiva/detail/pool/borrower.hpp>

namespace stiva::pool {

class Arena;

/// `alignment` is a power of two.
constexpr std::size_t round_up(std::size_t value, std::size_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

inline std::byte* align_up(std::byte* pointer, std::size_t alignment) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  return pointer + (round_up(address, alignment) - address);
}

/// One allocation from the memory resource. Pieces tile it from `begin` to `tail`.
struct Block {
  std::byte* allocation = nullptr;
  std::size_t size = 0;
  std::byte* begin = nullptr;  ///< aligned
  std::byte* tail = nullptr;
  Piece* top = nullptr;

  std::byte* end() const { return allocation + size; }
  bool is_empty() const { return top == nullptr; }
};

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
  [[gnu::noinline]] void assign_long(std::string_view text) { long_.assign(text); }

  std::size_t size_ = 0;
  std::array<char, short_size> short_{};
  std::string long_;
};

/// The work that may still use released memory, beyond what its own stream's order takes care of.
struct PendingWork {
  std::vector<std::shared_ptr<Mark>> marks;
  bool is_unmarked = false;  ///< the piece's own stream must be waited for as a whole

  bool any() const { return is_unmarked || !marks.empty(); }
};

using HolesBySize = std::pmr::multimap<std::size_t, Piece*>;

/// A range of a block: a loan, a released loan that waits for pending work, or a hole.
struct Piece {
  std::byte* begin = nullptr;
  std::byte* end = nullptr;
  Block* block = nullptr;  ///< null for a loan that has an allocation of its own
  Arena* arena = nullptr;
  Piece* below = nullptr;
  Piece* above = nullptr;
  Piece* older = nullptr;  ///< in a PieceList
  Piece* newer = nullptr;
  Piece* next = nullptr;  ///< among a borrower's loans, or among spare pieces
  SpacePool* home = nullptr;

  std::byte* data = nullptr;
  std::size_t bytes = 0;
  std::uint64_t peaks_before = 0;  ///< see Ledger
  const char* file = nullptr;
  int line = 0;
  Allocator allocator = Allocator::Caching;
  bool is_buffer = false;
  bool is_floating = false;
  bool is_hole = false;
  StoredLabel label;

  HolesBySize::iterator hole_entry;
  PendingWork pending;

  std::size_t span() const { return static_cast<std::size_t>(end - begin); }
};

/// Pieces by age.
class PieceList {
 public:
  void push(Piece& piece) noexcept {
    piece.older = newest_;
    piece.newer = nullptr;
    (newest_ != nullptr ? newest_->newer : oldest_) = &piece;
    newest_ = &piece;
    ++size_;
  }
  void remove(Piece& piece) noexcept {
    (piece.older != nullptr ? piece.older->newer : oldest_) = piece.newer;
    (piece.newer != nullptr ? piece.newer->older : newest_) = piece.older;
    --size_;
  }
  Piece* oldest() const { return oldest_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

 private:
  Piece* oldest_ = nullptr;
  Piece* newest_ = nullptr;
  std::size_t size_ = 0;
};

/// Recycles the bookkeeping, so that a warm pool stays off the heap.
class PieceStore {
 public:
  Piece& get() { return spare_ != nullptr ? *std::exchange(spare_, spare_->next) : make(); }
  void put(Piece& piece) noexcept { piece.next = std::exchange(spare_, &piece); }
  std::pmr::memory_resource& hole_entries() { return hole_entries_; }

 private:
  [[gnu::noinline]] Piece& make() { return all_.emplace_back(); }

  std::deque<Piece> all_;
  Piece* spare_ = nullptr;
  std::pmr::unsynchronized_pool_resource hole_entries_{std::pmr::new_delete_resource()};
};

}  // namespace stiva::pool
