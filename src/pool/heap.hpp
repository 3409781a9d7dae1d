// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/figures.hpp>

#include "pool/chunk.hpp"

namespace stiva::pool {

/// Cuts chunks out of blocks by best fit, and merges those that come back. The free chunk that was touched
/// last stays out of the index, so first-in, last-out use of one block needs no search. Not thread-safe.
class Heap {
 public:
  explicit Heap(ChunkStore& store) : store_(store), index_(&store.index_entries()) {}
  Heap(const Heap&) = delete;

  /// From the bottom of the smallest free chunk that will do, in a block of at most `largest_block`; or null.
  /// A lasting loan is cut from the top, and a small one from the oldest block, so that few blocks are
  /// pinned.
  Chunk* cut(std::size_t span, bool is_lasting, std::size_t largest_block = no_limit) {
    if (!index_.empty()) [[unlikely]]
      find_best_fit(span, is_lasting, largest_block);
    Chunk* const lower = recent_;
    if (lower == nullptr || !suits(*lower, span, largest_block)) return nullptr;
    if (lower->span() == span) [[unlikely]] {
      lower->is_free = false;
      recent_ = nullptr;
      return lower;
    }
    Chunk& upper = store_.get();
    upper.block = lower->block;
    upper.end = lower->end;
    upper.begin = lower->end = is_lasting ? lower->end - span : lower->begin + span;
    upper.below = lower;
    upper.above = std::exchange(lower->above, &upper);
    if (upper.above != nullptr) upper.above->below = &upper;
    upper.is_free = !is_lasting;
    lower->is_free = is_lasting;
    recent_ = is_lasting ? lower : &upper;
    return is_lasting ? &upper : lower;
  }

  void free(Chunk& chunk) noexcept {
    Chunk* merged = &chunk;
    if (chunk.above != nullptr && chunk.above->is_free) {
      withdraw(*chunk.above);
      absorb_next(chunk);
    }
    if (chunk.below != nullptr && chunk.below->is_free) {
      merged = chunk.below;
      withdraw(*merged);
      absorb_next(*merged);
    }
    merged->is_free = true;
    make_recent(*merged);
  }

  void add(std::unique_ptr<Block> block);
  /// The smallest empty block within the sizes, or null.
  std::unique_ptr<Block> remove_empty_block(std::size_t at_least, std::size_t at_most);
  /// Appends them to `removed`.
  void remove_empty_blocks(Blocks& removed);

  std::size_t capacity() const { return capacity_; }
  /// Of the blocks that hold no loan.
  std::size_t empty_bytes() const;
  std::size_t largest_free_chunk() const;

 private:
  static bool suits(const Chunk& chunk, std::size_t span, std::size_t largest_block) {
    return chunk.span() >= span && chunk.block->size <= largest_block;
  }
  /// The lower chunk survives, so a block's lowest chunk is always the same object.
  void absorb_next(Chunk& lower) noexcept {
    Chunk& upper = *lower.above;
    lower.end = upper.end;
    lower.above = upper.above;
    if (lower.above != nullptr) lower.above->below = &lower;
    store_.put(upper);
  }
  void withdraw(Chunk& free_chunk) noexcept {
    if (&free_chunk == recent_)
      recent_ = nullptr;
    else
      unindex(free_chunk);
  }
  void make_recent(Chunk& free_chunk) noexcept {
    if (recent_ != nullptr) index(*recent_);
    recent_ = &free_chunk;
  }

  /// Makes the best fit, if there is one, the recent chunk.
  [[gnu::noinline]] void find_best_fit(std::size_t span, bool is_lasting, std::size_t largest_block);
  [[gnu::noinline]] void index(Chunk& free_chunk) noexcept;
  [[gnu::noinline]] void unindex(Chunk& free_chunk) noexcept;
  void forget(const Block& empty_block);

  ChunkStore& store_;
  Chunk* recent_ = nullptr;
  FreeIndex index_;
  Blocks blocks_;
  std::size_t capacity_ = 0;
  std::size_t blocks_added_ = 0;
};

}  // namespace stiva::pool
