// SPDX-License-Identifier: Apache-2.0
#include "pool/arena.hpp"

namespace stiva::pool {
namespace {

/// The share that a block gets on top, so that slow growth costs few allocations.
constexpr std::size_t headroom_divisor = 8;
/// Each shrink leaves more room for fragmentation. A workload that has outgrown this many needs its blocks,
/// unless a moment comes at which less is lent, and so pinned, than at any of them.
constexpr std::size_t most_shrinks = 3;

}  // namespace

Chunk* Arena::lend_after_growth(const Demand& demand) {
  Chunk* chunk = is_small(demand.span) ? place(small_, demand, no_limit) : nullptr;
  if (chunk == nullptr) chunk = place(large_, demand, largest_block_for(demand.span));
  if (chunk == nullptr) chunk = place(small_, demand, no_limit);
  return chunk != nullptr ? chunk : place(large_, demand, no_limit);
}

std::size_t Arena::size_after_shrinking(std::size_t span) {
  is_oversized_ = capacity() > settled_bound() && reserved_ == 0 && !is_near_ceiling(peak_);
  if (!is_oversized_ || !pending.empty() || (shrinks_ >= most_shrinks && lent_bytes_ >= lent_at_shrink_))
    return 0;
  const std::size_t kept = capacity() - large_.empty_bytes();
  const std::size_t least = std::max(span, peak_ - lent_bytes_);
  if (kept + least > settled_bound()) return 0;
  return least + (settled_bound() - kept - least) * std::min(shrinks_ + 1, most_shrinks) / most_shrinks;
}

Arena::Growth Arena::plan_growth(std::size_t span) {
  Growth growth{Growth::Large, {span, span, span}, {}};
  if (const std::size_t size = is_oversized_ ? size_after_shrinking(span) : 0; size > 0) {
    if (shrinks_++ == 0) peak_at_first_shrink_ = peak_;
    lent_at_shrink_ = shrinks_ == 1 ? lent_bytes_ : std::min(lent_at_shrink_, lent_bytes_);
    large_.remove_empty_blocks(growth.outgrown);
    growth.sizes = {span, size, size};
    return growth;
  }
  if (is_small(span) && has_budget_for_small_block())
    return {Growth::Small, {span, span, small_block_size()}, {}};

  const std::size_t peak = std::max(peak_, lent_bytes_ + span);
  if (peak > peak_at_first_shrink_ + peak_at_first_shrink_ / 16) shrinks_ = 0;
  const std::size_t bound = 2 * peak - peak / 16 + 2 * smallest_block_;  // the rest is for small blocks
  if (is_near_ceiling(peak)) {
    // Blocks that fit their loans are not merged: each can then be freed when its loan ends.
    if (capacity() + span > bound) large_.remove_empty_blocks(growth.outgrown);
    growth.sizes.roomy = std::max(span, smallest_block_);
    return growth;
  }

  // A block that replaces several holds all that they did, or two phases could evict each other for ever.
  const std::size_t outgrown = large_.empty_bytes();
  large_.remove_empty_blocks(growth.outgrown);
  const std::size_t most = std::max(span, bound - std::min(bound, capacity()));
  growth.sizes.fitting = std::clamp(outgrown, span, most);
  // Room for a share more loans like this one, so that a few small ones get no large block to pin.
  const std::size_t loans = scratch_.size() + buffers_.size();
  const std::size_t for_more = span * std::min(loans, capacity() / span) / headroom_divisor;
  const std::size_t roomy = std::max(outgrown > 0 ? span + span / headroom_divisor : 0, for_more);
  growth.sizes.roomy = std::max(std::clamp(roomy, growth.sizes.fitting, most), smallest_block_);
  return growth;
}

bool Arena::try_reserve(std::size_t bytes) {
  if (large_.largest_free_chunk() < bytes) return false;
  reserved_ = std::max(reserved_, bytes);
  return true;
}

Arena::Growth Arena::plan_reserve(std::size_t needed, std::size_t fitting) {
  fitting = std::max({needed, fitting, large_.empty_bytes()});
  Growth growth{Growth::Reserve, {needed, fitting, std::max(fitting, smallest_block_)}, {}};
  remove_empty_blocks(growth.outgrown);
  return growth;
}

void Arena::add(const Growth& growth, std::unique_ptr<Block> block) {
  if (growth.kind == Growth::Reserve) reserved_ = std::max(reserved_, block->size);
  (growth.kind == Growth::Small ? small_ : large_).add(std::move(block));
  is_oversized_ = true;
}

std::unique_ptr<Block> Arena::donate(std::size_t span) {
  return reserved_ > 0 ? nullptr
                       : large_.remove_empty_block(span, std::max(span + span / 4, smallest_block_));
}

void Arena::remove_empty_blocks(Blocks& removed) {
  small_.remove_empty_blocks(removed);
  large_.remove_empty_blocks(removed);
  if (large_.capacity() < reserved_) reserved_ = 0;
}

void Arena::forget_peak() {
  peak_ = lent_bytes_;
  reserved_ = 0;
  shrinks_ = 0;
  is_oversized_ = false;
}

bool Arena::has_room_beside_pending(std::size_t span) const {
  if (reserved_ > 0) return true;
  // A shrink needs empty blocks.
  if (is_oversized_ && capacity() > settled_bound() && shrinks_ < most_shrinks) return false;
  if (is_small(span)) return true;
  std::size_t bytes = lent_bytes_ + span;
  for (const Chunk* chunk = pending.oldest(); chunk != nullptr; chunk = chunk->newer) bytes += chunk->span();
  return bytes <= peak_ / 4;
}

bool Arena::may_grow_past_pending(std::size_t span) {
  const Heap& heap = is_small(span) ? small_ : large_;
  if (heap.capacity() + span > 2 * round_up(lent_bytes_ + span, smallest_block_)) return false;
  shrinks_ = most_shrinks;
  lent_at_shrink_ = 0;
  peak_at_first_shrink_ = std::max(peak_, lent_bytes_ + span);
  return true;
}

}  // namespace stiva::pool
