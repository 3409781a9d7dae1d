// SPDX-License-Identifier: Apache-2.0
#include "pool/arena.hpp"

namespace stiva::pool {

void Arena::set_peak(std::size_t peak) {
  peak_ = peak;
  largest_small_ = std::max(smallest_block_ / 4, peak / 128);
  settles_below_ = no_limit;
  leave_warm_path();
}

// A loan is lasting if it may outlive the scratch around it: a buffer, or a View of an outer lock while an
// inner one has Views.
Chunk* Arena::place(bool in_small, std::size_t span, std::uint64_t lock, std::size_t largest_block) {
  const std::uint64_t innermost = scratch.newest().innermost_lock;
  Chunk* const chunk =
      (in_small ? small_ : large_).cut(span, lock == no_lock || lock < innermost, largest_block);
  if (chunk == nullptr) return nullptr;
  enlist(*chunk, span, std::max(lock, innermost), in_small, lock == no_lock);
  has_lent_scratch_ |= lock != no_lock;
  if (lent_ > peak_) set_peak(lent_);
  return chunk;
}

[[gnu::flatten]] Chunk* Arena::lend(std::size_t span, std::uint64_t lock) {
  if (lent_ + span > warm_limit_) [[unlikely]] {
    leave_warm_path();
    if (size_to_settle(span) > 0) return nullptr;
    if (pending.empty() && !may_settle(0) && large_.capacity() <= largest_block_for(0)) warm_limit_ = peak_;
  }
  if (is_small(span))
    if (Chunk* chunk = place(true, span, lock); chunk != nullptr || can_add_small_block()) return chunk;
  return place(false, span, lock, largest_block_for(span));
}

Chunk* Arena::lend_after_growth(std::size_t span, std::uint64_t lock) {
  Chunk* chunk = is_small(span) ? place(true, span, lock) : nullptr;
  if (chunk == nullptr) chunk = place(false, span, lock, largest_block_for(span));
  if (chunk == nullptr) chunk = place(true, span, lock);
  if (chunk == nullptr) chunk = place(false, span, lock);
  // Double buffering needs both buffers, so the arena must not settle for one.
  if (lent_ + pending_bytes_ > peak_) set_peak(lent_ + pending_bytes_);
  return chunk;
}

bool Arena::can_add_small_block() const {
  const std::size_t size = without_waste(1, small_block_size());
  return reserve_ == 0 && small_.capacity() + size <= smallest_block_ + peak_ / 16;
}

// A block cannot be freed while it holds a loan, so its spare room is lost to larger loans. Under a ceiling,
// cut a block down to a negligible size that holds whole loans of this span, or to the span itself.
std::size_t Arena::without_waste(std::size_t span, std::size_t wanted) const {
  return wanted <= negligible() ? wanted : std::max(span, negligible() / span * span);
}

std::size_t Arena::size_to_settle(std::size_t span) const {
  if (!may_settle(lent_) || !pending.empty() || is_near_ceiling(peak_)) return 0;
  const std::size_t kept = capacity() - large_.empty_bytes();
  const std::size_t least = std::max(span, peak_ - lent_);
  if (kept + least > settled_bound()) return 0;
  return least + (settled_bound() - kept - least) / 4 * 3;  // small blocks may need the rest
}

Arena::Growth Arena::plan_growth(std::size_t span) {
  leave_warm_path();
  Growth growth{Growth::Large, span, size_to_settle(span), {}};
  const std::size_t peak = std::max(peak_, lent_ + span);
  const std::size_t bound = 2 * peak - peak / 16 + 2 * smallest_block_;  // the rest is for small blocks
  if (growth.wanted > 0) {
    settles_below_ = lent_;
    large_.move_empty_blocks_to(growth.outgrown);
  } else if (is_small(span) && can_add_small_block()) {
    return {Growth::Small, span, without_waste(span, small_block_size()), {}};
  } else if (is_near_ceiling(peak)) {
    // Blocks that fit their loans are not merged: each can then be freed when its loan ends.
    if (capacity() + span > bound) large_.move_empty_blocks_to(growth.outgrown);
    growth.wanted = std::max(span, smallest_block_);
  } else {
    // A block that replaces several holds all that they did, or two phases could evict each other for ever.
    // The eighth makes slow growth cost few allocations.
    const std::size_t outgrown = large_.empty_bytes();
    large_.move_empty_blocks_to(growth.outgrown);
    const std::size_t roomy = outgrown > 0 ? std::max(outgrown, span + span / 8) : 0;
    growth.wanted = std::max({span, smallest_block_, std::min(roomy, bound - std::min(bound, capacity()))});
  }
  if (peak > peak_ || is_near_ceiling(peak)) growth.wanted = without_waste(span, growth.wanted);
  return growth;
}

Arena::Growth Arena::plan_reserve(std::size_t needed, std::size_t wanted) {
  const std::size_t roomy = std::max({wanted, large_.empty_bytes(), smallest_block_});
  Growth growth{Growth::Reserve, needed, without_waste(wanted, roomy), {}};
  move_empty_blocks_to(growth.outgrown);
  return growth;
}

bool Arena::try_reserve(std::size_t bytes) {
  if (!large_.has_gap(bytes)) return false;
  reserve_ = std::max(reserve_, bytes);
  return true;
}

void Arena::add(std::unique_ptr<Block> block, Growth::Kind kind) {
  if (kind == Growth::Reserve) reserve_ = std::max(reserve_, block->size);
  (kind == Growth::Small ? small_ : large_).add(std::move(block));
  leave_warm_path();
}

void Arena::donate(std::size_t span, Blocks& donated) {
  leave_warm_path();
  if (reserve_ == 0)
    large_.move_empty_blocks_to(donated, span, std::max(span + span / 4, smallest_block_), 1);
}

void Arena::move_empty_blocks_to(Blocks& removed) {
  small_.move_empty_blocks_to(removed);
  large_.move_empty_blocks_to(removed);
  if (large_.capacity() < reserve_) reserve_ = 0;
  leave_warm_path();
}

void Arena::forget_peak() {
  set_peak(lent_);
  reserve_ = settles_below_ = 0;
}

bool Arena::can_pass_pending(std::size_t span) const {
  // Settling needs empty blocks.
  return reserve_ > 0 ||
         (!may_settle(lent_) && (is_small(span) || lent_ + pending_bytes_ + span <= peak_ / 4));
}

bool Arena::can_double_buffer(std::size_t span) const {
  return (is_small(span) ? small_ : large_).capacity() + span <= 2 * round_up(lent_ + span, smallest_block_);
}

}  // namespace stiva::pool
