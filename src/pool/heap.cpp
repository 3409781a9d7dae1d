// SPDX-License-Identifier: Apache-2.0
#include "pool/heap.hpp"

namespace stiva::pool {
namespace {

/// A lasting loan compares this many gaps. With more than that, best fit alone packs well.
constexpr int most_candidates = 8;

GapIndex::key_type key_of_gap(const Chunk& below) {
  return {below.gap(), below.block->number, static_cast<std::size_t>(below.end - below.block->sentinel.end)};
}

}  // namespace

void Heap::find_best_fit(std::size_t span, bool is_lasting, std::size_t largest_block) {
  const auto rank = [&](const Chunk& below) {
    const bool would_pin = is_lasting && span < below.block->size / 4;
    return std::pair(would_pin ? below.block->number + 1 : 0, key_of_gap(below));
  };
  Chunk* best = suits(*top_, span, largest_block) ? top_ : nullptr;
  int candidates = is_lasting ? most_candidates : 1;
  for (auto entry = index_.lower_bound({span, 0, 0}); entry != index_.end() && candidates > 0; ++entry) {
    Chunk& below = *entry->second;
    if (!suits(below, span, largest_block)) continue;
    if (best == nullptr || rank(below) < rank(*best)) best = &below;
    --candidates;
  }
  if (best != nullptr) move_top_to(*best);
}

void Heap::index_top() noexcept {
  if (top_->gap() == 0) return;
  if (store_.gap_entries.empty()) store_.gap_entries.push_back(index_.extract(index_.emplace().first));
  GapIndex::node_type& entry = store_.gap_entries.back();
  entry.key() = key_of_gap(*top_);
  entry.mapped() = top_;
  top_->gap_entry = index_.insert(index_.end(), std::move(entry));
  store_.gap_entries.pop_back();
}

void Heap::unindex(Chunk& below) noexcept {
  if (&below != top_ && below.gap() > 0) store_.gap_entries.push_back(index_.extract(below.gap_entry));
}

void Heap::move_top_to(Chunk& chunk) noexcept {
  if (&chunk == top_) return;
  unindex(chunk);
  index_top();
  top_ = &chunk;
}

// The gaps on both sides of the chunk are about to become one, the top.
void Heap::unindex_around(Chunk& chunk) noexcept {
  unindex(chunk);
  unindex(*chunk.below);
  if (top_ != &chunk && top_ != chunk.below) index_top();
}

void Heap::add(std::unique_ptr<Block> block) {
  Block& added = *blocks_.emplace_back(std::move(block));
  added.number = blocks_added_++;
  added.sentinel.block = &added;
  capacity_ += added.size;
  index_top();
  top_ = &added.sentinel;
}

void Heap::move_empty_blocks_to(Blocks& removed, std::size_t at_least, std::size_t at_most,
                                std::size_t count) {
  removed.reserve(removed.size() + blocks_.size());
  for (auto& block : blocks_) {
    if (count == 0 || !block->is_empty() || !suits(block->sentinel, at_least, at_most)) continue;
    --count;
    move_top_to(block->sentinel);
    top_ = &no_gap_;
    capacity_ -= block->size;
    removed.push_back(std::move(block));
  }
  std::erase(blocks_, nullptr);
}

std::size_t Heap::empty_bytes() const {
  std::size_t bytes = 0;
  for (const auto& block : blocks_) bytes += block->is_empty() ? block->size : 0;
  return bytes;
}

}  // namespace stiva::pool
