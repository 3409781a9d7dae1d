// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/figures.hpp>

#include "pool/chunk.hpp"

namespace stiva::pool {

/// Cuts chunks out of blocks. The gap that was touched last is the top of a stack, so first-in, last-out use
/// only moves a pointer. All other gaps are in an index, for best fit. Not thread-safe.
class Heap {
 public:
  explicit Heap(ChunkStore& store) : store_(store) {}
  Heap(const Heap&) = delete;

  /// From the smallest gap that will do, in a block of at most `largest_block`; or null. A lasting loan goes
  /// to the high end of its gap, and a small one to the oldest block, so that it splits and pins little.
  Chunk* cut(std::size_t span, bool is_lasting, std::size_t largest_block = no_limit) {
    if (!index_.empty()) find_best_fit(span, is_lasting, largest_block);
    if (!suits(*top_, span, largest_block)) return nullptr;
    if (store_.spare == nullptr) store_.put(store_.get());
    return is_lasting ? &insert_above_top(top_->above->begin - span, span) : &push(span);
  }
  /// Whether cut() would take the bottom of the top gap, with no search and no allocation.
  bool can_push(std::size_t span) const {
    return index_.empty() && top_->gap() >= span && store_.spare != nullptr;
  }
  Chunk& push(std::size_t span) { return *(top_ = &insert_above_top(top_->end, span)); }

  /// The caller recycles the chunk.
  void free(Chunk& chunk) noexcept {
    Chunk &below = *chunk.below, &above = *chunk.above;
    if (&chunk != top_ || below.end != chunk.begin) [[unlikely]]
      unindex_around(chunk);
    below.above = &above;
    above.below = top_ = &below;
  }

  void add(std::unique_ptr<Block> block);
  /// Moves up to `count` of them, of a size between the two bounds.
  void move_empty_blocks_to(Blocks& removed, std::size_t at_least = 0, std::size_t at_most = no_limit,
                            std::size_t count = no_limit);

  std::size_t capacity() const { return capacity_; }
  /// The size of the blocks that hold no loan.
  std::size_t empty_bytes() const;
  bool has_gap(std::size_t span) const {
    return top_->gap() >= span || index_.lower_bound({span, 0, 0}) != index_.end();
  }

 private:
  static bool suits(const Chunk& below, std::size_t span, std::size_t largest_block) {
    return below.gap() >= span && (largest_block == no_limit || below.block->size <= largest_block);
  }
  Chunk& insert_above_top(std::byte* begin, std::size_t span) {
    Chunk &below = *top_, &above = *below.above, &chunk = *std::exchange(store_.spare, store_.spare->next);
    chunk.block = below.block;
    chunk.begin = begin;
    chunk.end = begin + span;
    chunk.below = &below;
    chunk.above = &above;
    return *(below.above = above.below = &chunk);
  }

  /// Makes the best fit, if there is one, the top.
  [[gnu::noinline]] void find_best_fit(std::size_t span, bool is_lasting, std::size_t largest_block);
  [[gnu::noinline]] void unindex_around(Chunk& chunk) noexcept;
  void move_top_to(Chunk& chunk) noexcept;
  void index_top() noexcept;
  void unindex(Chunk& below) noexcept;

  ChunkStore& store_;
  Chunk* top_ = &no_gap_;
  GapIndex index_;
  std::size_t capacity_ = 0;
  std::size_t blocks_added_ = 0;
  Blocks blocks_;
  Chunk no_gap_;  // the top, while no block has it
};

}  // namespace stiva::pool
