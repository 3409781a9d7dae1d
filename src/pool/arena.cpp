// SPDX-License-Identifier: Apache-2.0
#include "pool/arena.hpp"

#include <algorithm>

namespace stiva::pool {

Piece* Arena::lend(const Footprint& footprint) {
  Piece* piece = cut_from_hole(footprint);
  if (piece == nullptr) piece = cut_from_tail(footprint);
  if (piece == nullptr) return nullptr;
  piece->data = piece->begin + footprint.offset_at(piece->begin);
  note_lent(*piece, piece->span());
  // Memory that only waits for a stream is no part of what the workload needs.
  high_water_ = std::max(high_water_, draining_.empty() ? below_tails_ : lent_bytes_);
  return piece;
}

Piece* Arena::cut_from_tail(const Footprint& footprint) {
  const auto fits = [&](const Block& block) { return footprint.span_at(block.tail) <= room_in(block); };
  // A stack goes on in the block that it is in. Buffers fit best, which leaves whole blocks to large ones.
  if (current_ == nullptr || !is_stack() || !fits(*current_)) {
    current_ = nullptr;
    for (const auto& block : blocks_)
      if (fits(*block) && (current_ == nullptr || room_in(*block) < room_in(*current_)))
        current_ = block.get();
  }
  return current_ != nullptr ? &push_on(*current_, footprint.span_at(current_->tail)) : nullptr;
}

Piece* Arena::cut_from_hole(const Footprint& footprint) {
  const auto best = holes_.lower_bound(footprint.span_at_most());
  if (best == holes_.end()) return nullptr;
  Piece& piece = *best->second;
  std::byte* const hole_end = piece.end;
  const std::size_t span = footprint.span_at(piece.begin);
  Piece* const rest = span < piece.span() ? &store_.get() : nullptr;
  auto entry = holes_.extract(best);
  piece.is_hole = false;
  piece.end = piece.begin + span;
  if (rest == nullptr) return &piece;

  rest->begin = piece.end;
  rest->end = hole_end;
  rest->block = piece.block;
  rest->arena = this;
  rest->is_hole = true;
  rest->below = &piece;
  rest->above = std::exchange(piece.above, rest);
  rest->above->below = rest;  // a hole is never on top
  entry.key() = rest->span();
  entry.mapped() = rest;
  rest->hole_entry = holes_.insert(std::move(entry));
  return &piece;
}

void Arena::absorb(Piece& piece, Piece& hole) noexcept {
  if (piece.below == &hole) {
    piece.begin = hole.begin;
    piece.below = hole.below;
    if (piece.below != nullptr) piece.below->above = &piece;
  } else {
    piece.end = hole.end;
    piece.above = hole.above;
    piece.above->below = &piece;
  }
  holes_.erase(hole.hole_entry);
  store_.put(hole);
}

void Arena::free_among_holes(Piece& piece) noexcept {
  if (piece.below != nullptr && piece.below->is_hole) absorb(piece, *piece.below);
  if (piece.above == nullptr) return lower_tail(piece);
  if (piece.above->is_hole) absorb(piece, *piece.above);
  piece.is_hole = true;
  piece.hole_entry = holes_.emplace(piece.span(), &piece);
}

bool Arena::has_tail_for(std::size_t bytes) const {
  return std::any_of(blocks_.begin(), blocks_.end(),
                     [&](const auto& block) { return room_in(*block) >= bytes; });
}

void Arena::add(std::unique_ptr<Block> block) {
  blocks_.push_back(std::move(block));
  capacity_ += blocks_.back()->size;
}

std::unique_ptr<Block> Arena::remove_empty_block(std::size_t at_least, std::size_t at_most) {
  auto best = blocks_.end();
  for (auto entry = blocks_.begin(); entry != blocks_.end(); ++entry) {
    const Block& block = **entry;
    if (block.is_empty() && room_in(block) >= at_least && block.size <= at_most &&
        (best == blocks_.end() || block.size < (*best)->size))
      best = entry;
  }
  if (best == blocks_.end()) return nullptr;
  std::unique_ptr<Block> block = std::move(*best);
  blocks_.erase(best);
  current_ = nullptr;
  capacity_ -= block->size;
  return block;
}

void Arena::remove_empty_blocks(Blocks& removed) {
  removed.reserve(removed.size() + blocks_.size());
  for (auto& block : blocks_) {
    if (!block->is_empty()) continue;
    capacity_ -= block->size;
    removed.push_back(std::move(block));
  }
  std::erase(blocks_, nullptr);
  current_ = nullptr;
}

}  // namespace stiva::pool
