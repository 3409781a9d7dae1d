// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "pool/piece.hpp"

namespace stiva::pool {

/// The room that a loan needs: guard, padding, data, guard.
struct Footprint {
  std::size_t bytes;
  std::size_t alignment;  ///< of the data; at least `granule`
  std::size_t granule;    ///< pieces begin and end at multiples of it
  std::size_t guard;      ///< zero or a granule

  std::size_t offset_at(const std::byte* begin) const {
    const auto address = reinterpret_cast<std::uintptr_t>(begin);
    return round_up(address + guard, alignment) - address;
  }
  std::size_t span_at(const std::byte* begin) const {
    return offset_at(begin) + round_up(bytes, granule) + guard;
  }
  std::size_t span_at_most() const {
    return guard + (alignment - granule) + round_up(bytes, granule) + guard;
  }
};

using Blocks = std::vector<std::unique_ptr<Block>>;

/// Cuts pieces out of blocks for one stream. Used first-in, last-out it only moves the tail of a block up and
/// down. A piece freed below the tail becomes a hole, which merges with its neighbours and is lent again by
/// best fit; that serves both a stack's rare disorder and buffers, which have no order. Not thread-safe.
class Arena {
 public:
  /// Small buffers keep apart so that a long-lived one cannot pin a large block.
  enum class Kind { Stack, SmallBuffers, LargeBuffers };

  struct Key {
    StreamId stream;
    std::uint32_t thread;  ///< 0 for buffers, which all threads share
    Kind kind;

    friend bool operator==(const Key&, const Key&) = default;
  };

  Arena(const Key& arena_key, PieceStore& store)
      : key(arena_key), store_(store), holes_(&store.hole_entries()) {}

  /// Null if there is no room.
  Piece* lend(const Footprint& footprint);

  /// The warm path of lend(), for a span without guards or padding. Null if there is more to consider.
  Piece* lend_from_top(std::size_t span) {
    if (current_ == nullptr || span > room_in(*current_) || !holes_.empty() || !draining_.empty())
      return nullptr;
    if (blocks_.size() > 1 && (lent_.empty() || !is_stack())) return nullptr;
    Piece& piece = push_on(*current_, span);
    piece.data = piece.begin;
    note_lent(piece, span);
    high_water_ = std::max(high_water_, below_tails_);
    return &piece;
  }

  /// Ends a loan. The piece stays in place until it is freed.
  void take_back(Piece& piece) noexcept {
    lent_.remove(piece);
    lent_bytes_ -= piece.span();
  }

  void free(Piece& piece) noexcept {
    if (piece.above == nullptr && holes_.empty())
      lower_tail(piece);
    else
      free_among_holes(piece);
  }

  /// Moves the oldest draining piece to the front of a chain that is linked by `next`.
  void stop_draining_oldest(Piece*& chain) noexcept {
    Piece& piece = *draining_.oldest();
    draining_.remove(piece);
    piece.next = std::exchange(chain, &piece);
  }

  bool has_tail_for(std::size_t bytes) const;
  void add(std::unique_ptr<Block> block);
  /// The smallest empty block within the sizes, or null.
  std::unique_ptr<Block> remove_empty_block(std::size_t at_least, std::size_t at_most);
  /// Appends them to `removed`.
  void remove_empty_blocks(Blocks& removed);

  bool is_stack() const { return key.kind == Kind::Stack; }
  bool is_idle() const { return lent_.empty() && visitors == 0; }
  bool should_settle() const { return blocks_.size() > 1 && lent_.empty() && is_stack(); }
  const PieceList& lent() const { return lent_; }
  /// Released pieces that wait for pending work.
  PieceList& draining() { return draining_; }
  std::size_t lent_bytes() const { return lent_bytes_; }
  std::size_t capacity() const { return capacity_; }
  /// The size of one block that would have served every request so far.
  std::size_t high_water() const { return high_water_; }

  const Key key;
  std::size_t promised = 0;    ///< by reserve()
  std::uint64_t last_use = 0;  ///< on the clock of its ArenaTable
  int visitors = 0;            ///< calls that let go of the mutex and will come back to this arena

 private:
  Piece& push_on(Block& block, std::size_t span) {
    Piece& piece = store_.get();
    piece.block = &block;
    piece.arena = this;
    piece.is_hole = false;
    piece.above = nullptr;
    piece.below = std::exchange(block.top, &piece);
    if (piece.below != nullptr) piece.below->above = &piece;
    piece.begin = block.tail;
    piece.end = block.tail += span;
    below_tails_ += span;
    return piece;
  }

  void note_lent(Piece& piece, std::size_t span) noexcept {
    lent_.push(piece);
    lent_bytes_ += span;
  }

  void lower_tail(Piece& piece) noexcept {
    piece.block->tail = piece.begin;
    piece.block->top = piece.below;
    if (piece.below != nullptr) piece.below->above = nullptr;
    below_tails_ -= piece.span();
    store_.put(piece);
  }

  static std::size_t room_in(const Block& block) {
    return static_cast<std::size_t>(block.end() - block.tail);
  }

  Piece* cut_from_tail(const Footprint& footprint);
  Piece* cut_from_hole(const Footprint& footprint);
  [[gnu::noinline]] void free_among_holes(Piece& piece) noexcept;
  void absorb(Piece& piece, Piece& hole) noexcept;

  PieceStore& store_;
  Blocks blocks_;
  Block* current_ = nullptr;
  HolesBySize holes_;
  PieceList lent_;
  PieceList draining_;
  std::size_t lent_bytes_ = 0;
  std::size_t below_tails_ = 0;
  std::size_t capacity_ = 0;
  std::size_t high_water_ = 0;
};

}  // namespace stiva::pool
