// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>

#include "pool/heap.hpp"

namespace stiva::pool {

struct Shard;

/// The memory of one thread on one stream, and the whole policy: where a loan goes, and which blocks to get
/// or give up. SpacePool gets them. The shard's mutex guards it.
class Arena : public std::enable_shared_from_this<Arena> {
 public:
  /// The lock number of a buffer. Each thread numbers its locks from 1, in the order that it makes them.
  static constexpr std::uint64_t no_lock = 0;

  /// A block to get, after freeing others.
  struct Growth {
    enum Kind { Small, Large, Reserve } kind = Large;
    std::size_t needed = 0, wanted = 0;
    Blocks outgrown;
  };

  /// `ceiling` is the limit, or the size at which the memory space has run out.
  Arena(Shard& owner, StreamId id, ChunkStore& store, std::size_t smallest_block,
        const std::atomic<std::size_t>& ceiling)
      : shard(owner),
        stream(id),
        smallest_block_(smallest_block),
        ceiling_(ceiling),
        small_(store),
        large_(store) {}

  /// Lets the lock's next Views stack on the chunk that push() has just given, within the gap above it and
  /// the warm limit. Any other change to this arena takes that room away.
  void open_stack(Chunk& top) const {
    top.room = std::min(top.gap(), warm_limit_ - std::min(warm_limit_, lent_));
    top.largest_small = largest_small_;
  }
  /// Stacks one View, within that room.
  void extend(Chunk& top, std::size_t span) {
    top.room -= span;
    top.end += span;
    lent_ += span;
  }
  /// Call it after moving a heap's top, or changing an input of the policy. The next loan then takes the slow
  /// path, which works out the warm limit again.
  void leave_warm_path() { warm_limit_ = scratch.newest().room = 0; }

  /// Null if the arena should get another block first.
  [[gnu::noinline]] Chunk* lend(std::size_t span, std::uint64_t lock);
  /// lend() for scratch, with a fast path for a heap that has one gap, within the warm limit.
  Chunk* push(std::size_t span, std::uint64_t lock) {
    const bool small = is_small(span);
    Heap& heap = small ? small_ : large_;
    if (lent_ + span > warm_limit_ || lock < scratch.newest().innermost_lock || !heap.can_push(span))
      return lend(span, lock);
    has_lent_scratch_ = true;
    return enlist(heap.push(span), span, lock, small, false);
  }
  /// Tries every gap, whether or not the arena got its block. Null only if none is large enough.
  Chunk* lend_after_growth(std::size_t span, std::uint64_t lock);
  /// Ends a loan. The chunk stays in place until it is freed.
  void take_back(Chunk& chunk) noexcept {
    scratch.newest().room = 0;
    ChunkList::remove(chunk);
    lent_ -= chunk.span();
  }
  void free(Chunk& chunk) noexcept { chunk.is_small ? small_.free(chunk) : large_.free(chunk); }

  void add_pending(Chunk& chunk) noexcept {
    pending.push(chunk);
    ++pending_count;
    leave_warm_path();
    pending_bytes_ += chunk.span();
  }
  /// Removes pending chunks from the oldest on, and returns them linked by `next`.
  template <class Predicate>
  Chunk* remove_pending_while(const Predicate& holds) {
    Chunk* removed = nullptr;
    while (!pending.empty() && holds(pending.oldest())) {
      pending.oldest().next = std::exchange(removed, &pending.oldest());
      ChunkList::remove(*removed);
      --pending_count;
      pending_bytes_ -= removed->span();
    }
    return removed;
  }

  /// To settle is to shrink to settled_bound(). Returns the size of the one block that should replace the
  /// empty ones before this loan, or 0.
  std::size_t size_to_settle(std::size_t span) const;
  /// Chooses the next block, after lend() gave null.
  Growth plan_growth(std::size_t span);
  /// Chooses a block for one gap of `wanted` bytes, which the arena keeps until a trim.
  Growth plan_reserve(std::size_t needed, std::size_t wanted);
  /// True, and the arena keeps that gap, if it has one already.
  bool try_reserve(std::size_t bytes);
  void add(std::unique_ptr<Block> block, Growth::Kind kind);
  /// Gives an empty block of about that size to another arena, if it has one to spare.
  void donate(std::size_t span, Blocks& donated);
  void move_empty_blocks_to(Blocks& removed);
  /// From now on the arena is sized for what it lends, and no longer for what it has lent.
  void forget_peak();

  /// Whether a loan may go around the pending chunks. Near the peak, that would fragment the blocks.
  bool can_pass_pending(std::size_t span) const;
  /// Whether a buffer may get a new block instead of waiting for a pending one.
  bool can_double_buffer(std::size_t span) const;

  /// Small loans have blocks of their own, so that they pin no large one.
  bool is_small(std::size_t span) const { return span <= largest_small_; }
  bool is_idle() const { return scratch.empty() && others.empty(); }
  std::size_t capacity() const { return small_.capacity() + large_.capacity(); }
  /// The most that was lent at once, with padding; 0 if all of it was buffers.
  std::size_t scratch_peak() const { return has_lent_scratch_ ? peak_ : 0; }

  Shard& shard;
  const StreamId stream;
  ChunkList scratch;
  ChunkList others;   ///< buffers, and loans with an allocation of their own
  ChunkList pending;  ///< released chunks that wait for work
  std::size_t pending_count = 0;
  std::uint64_t last_use = 0;

 private:
  Chunk* enlist(Chunk& chunk, std::size_t span, std::uint64_t innermost_lock, bool in_small, bool is_buffer) {
    scratch.newest().room = 0;
    (is_buffer ? others : scratch).push(chunk);
    chunk.arena = this;
    chunk.innermost_lock = innermost_lock;
    chunk.is_small = in_small;
    chunk.is_buffer = is_buffer;
    lent_ += span;
    return &chunk;
  }
  Chunk* place(bool in_small, std::size_t span, std::uint64_t lock, std::size_t largest_block = no_limit);
  void set_peak(std::size_t peak);

  std::size_t settled_bound() const { return peak_ + peak_ / 4 + smallest_block_ + smallest_block_ / 2; }
  bool may_settle(std::size_t lent) const {
    return capacity() > settled_bound() && lent < settles_below_ && reserve_ == 0;
  }
  std::size_t ceiling() const { return ceiling_.load(std::memory_order_relaxed); }
  std::size_t negligible() const { return ceiling() / 1024; }
  /// A loan pins its whole block. It may pin at most half of what the peak leaves below the ceiling.
  std::size_t largest_block_for(std::size_t span) const {
    return reserve_ > 0 ? no_limit
                        : std::max(span + (ceiling() - std::min(ceiling(), peak_)) / 2, negligible());
  }
  /// Above a third of the ceiling, largest_block_for() can be less than the peak. Blocks then have exactly
  /// the size asked for.
  bool is_near_ceiling(std::size_t peak) const { return peak > ceiling() / 3; }
  std::size_t small_block_size() const { return std::max(smallest_block_, peak_ / 64); }
  bool can_add_small_block() const;
  std::size_t without_waste(std::size_t span, std::size_t wanted) const;

  const std::size_t smallest_block_;
  const std::atomic<std::size_t>& ceiling_;
  std::size_t lent_ = 0, pending_bytes_ = 0;
  std::size_t peak_ = 0;  // of lent_, since the last trim
  std::size_t largest_small_ = smallest_block_ / 4;
  std::size_t warm_limit_ = 0;  // lent_ can rise to this without the slow path
  std::size_t reserve_ = 0;     // the size of the gap that the user asked for
  // What was lent when the arena last settled. Until a new peak, it settles again only with less lent, so
  // settling comes to an end.
  std::size_t settles_below_ = no_limit;
  bool has_lent_scratch_ = false;
  Heap small_;
  Heap large_;
};

}  // namespace stiva::pool
