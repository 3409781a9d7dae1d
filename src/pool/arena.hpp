// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>

#include "pool/heap.hpp"

namespace stiva::pool {

/// The sizes that a new block could have.
struct BlockSizes {
  std::size_t needed;   ///< by the request at hand
  std::size_t fitting;  ///< for the workload not to grow the arena again
  std::size_t roomy;    ///< for a workload that grows slowly too
};

/// What an arena is asked for.
struct Demand {
  std::size_t span;
  std::uint64_t lock;  ///< counts up as a thread makes locks; 0 for a buffer
};

/// The memory of one thread on one stream, for scratch and buffers alike, and the rules that keep it near
/// its peak. It decides where a loan goes and which blocks to get or give up; SpacePool gets them. Not
/// thread-safe.
class Arena {
 public:
  /// A block to get, after freeing others.
  struct Growth {
    enum { Small, Large, Reserve } kind;
    BlockSizes sizes;
    Blocks outgrown;
  };

  Arena(StreamId id, ChunkStore& store, std::size_t smallest_block)
      : stream(id), small_(store), large_(store), smallest_block_(smallest_block) {}

  /// Null if the arena should get another block first.
  Chunk* lend(const Demand& demand) {
    if (should_shrink(demand.span)) return nullptr;
    if (is_small(demand.span)) {
      if (Chunk* chunk = place(small_, demand, no_limit)) return chunk;
      if (has_budget_for_small_block()) return nullptr;
    }
    return place(large_, demand, largest_block_for(demand.span));
  }
  /// Whether or not the arena got its block. Null only if no free chunk is large enough.
  Chunk* lend_after_growth(const Demand& demand);

  /// Ends a loan. The chunk stays in place until its heap frees it.
  void take_back(Chunk& chunk) noexcept {
    (chunk.is_buffer ? buffers_ : scratch_).remove(chunk);
    lent_bytes_ -= chunk.span();
  }

  /// Whether trading the empty blocks for one would bring the arena within a quarter of its peak.
  bool should_shrink(std::size_t span) { return is_oversized_ && size_after_shrinking(span) > 0; }
  /// After lend() gave null.
  Growth plan_growth(std::size_t span);
  /// Room for `fitting` bytes in one chunk, which the arena keeps until a trim.
  Growth plan_reserve(std::size_t needed, std::size_t fitting);
  /// True, and the arena keeps that room, if it has it already.
  bool try_reserve(std::size_t bytes);
  void add(const Growth& growth, std::unique_ptr<Block> block);
  /// Gives an empty block of about that size to another arena, or null.
  std::unique_ptr<Block> donate(std::size_t span);
  void adopt(std::unique_ptr<Block> block) { add({Growth::Large, {}, {}}, std::move(block)); }
  /// Appends them to `removed`.
  void remove_empty_blocks(Blocks& removed);
  /// From now on the arena is sized for what it lends, and no longer for what it has lent.
  void forget_peak();

  /// Whether a loan may go around the pending chunks. Near the peak, that would fragment the blocks.
  bool has_room_beside_pending(std::size_t span) const;
  /// Whether a buffer may get a new block instead of waiting for a pending one.
  bool may_grow_past_pending(std::size_t span);

  /// Small loans have blocks of their own, up to a sixteenth of the peak, so that they pin no large one.
  bool is_small(std::size_t span) const { return span <= std::max(smallest_block_ / 4, peak_ / small_share); }
  bool is_idle() const { return scratch_.empty() && buffers_.empty() && pins == 0; }
  std::size_t capacity() const { return small_.capacity() + large_.capacity(); }
  /// The most that was lent at once, with padding; 0 if all of it was buffers.
  std::size_t scratch_peak() const { return has_lent_scratch_ ? peak_ : 0; }
  const ChunkList& scratch() const { return scratch_; }
  const ChunkList& buffers() const { return buffers_; }

  const StreamId stream;
  ChunkList pending;               ///< released chunks that wait for work
  std::size_t ceiling = no_limit;  ///< the most that this arena can hope to get
  std::uint64_t last_use = 0;      ///< on the clock of its ArenaTable
  int pins = 0;                    ///< calls that let go of the mutex and will come back to this arena

 private:
  static constexpr std::size_t small_share = 128;

  /// Scratch stacks up from the bottom of a free chunk. What may outlive the scratch around it goes to the
  /// top, where it splits nothing: a buffer, or a View of an outer lock while an inner one has Views.
  Chunk* place(Heap& heap, const Demand& demand, std::size_t largest_block) {
    const bool is_buffer = demand.lock == 0;
    const std::uint64_t newest_lock = scratch_.empty() ? 0 : scratch_.newest()->newest_lock;
    Chunk* const chunk = heap.cut(demand.span, is_buffer || demand.lock < newest_lock, largest_block);
    if (chunk == nullptr) return nullptr;
    chunk->arena = this;
    chunk->newest_lock = std::max(newest_lock, demand.lock);
    (is_buffer ? buffers_ : scratch_).push(*chunk);
    has_lent_scratch_ |= !is_buffer;
    lent_bytes_ += demand.span;
    peak_ = std::max(peak_, lent_bytes_);
    return chunk;
  }

  /// A loan pins its whole block. It may pin at most half of what the peak leaves below the ceiling.
  std::size_t largest_block_for(std::size_t span) const {
    return reserved_ > 0 ? no_limit
                         : std::max(span + (ceiling - std::min(ceiling, peak_)) / 2, smallest_block_);
  }
  /// From here on that rule can turn a loan away from a block as large as the peak.
  bool is_near_ceiling(std::size_t peak) const { return peak > ceiling / 3; }
  std::size_t small_block_size() const { return std::max(smallest_block_, 2 * (peak_ / small_share)); }
  bool has_budget_for_small_block() const {
    return reserved_ == 0 && small_.capacity() + small_block_size() <= smallest_block_ + peak_ / 16;
  }
  std::size_t settled_bound() const { return peak_ + peak_ / 4 + smallest_block_ + smallest_block_ / 2; }
  /// Of the one block that should replace the empty ones; 0 if this is not the moment.
  [[gnu::cold, gnu::noinline]] std::size_t size_after_shrinking(std::size_t span);

  Heap small_;
  Heap large_;
  ChunkList scratch_;
  ChunkList buffers_;
  const std::size_t smallest_block_;
  std::size_t lent_bytes_ = 0;
  std::size_t peak_ = 0;      // of lent_bytes_, since the last trim
  std::size_t reserved_ = 0;  // by the user
  std::size_t peak_at_first_shrink_ = 0;
  std::size_t shrinks_ = 0;
  std::size_t lent_at_shrink_ = 0;  // the least
  bool is_oversized_ = false;
  bool has_lent_scratch_ = false;
};

}  // namespace stiva::pool
