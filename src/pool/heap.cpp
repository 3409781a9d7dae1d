// SPDX-License-Identifier: Apache-2.0
#include "pool/heap.hpp"

#include <algorithm>

namespace stiva::pool {
namespace {

/// For a lasting loan. With more holes than this, best fit alone packs well.
constexpr int most_candidates = 8;

bool is_empty(const Block& block) { return block.lowest->is_free && block.lowest->above == nullptr; }

FreeIndex::key_type index_key(const Chunk& chunk) {
  return {chunk.span(), chunk.block->number,
          static_cast<std::size_t>(chunk.begin - chunk.block->aligned.data())};
}

}  // namespace

void Heap::find_best_fit(std::size_t span, bool is_lasting, std::size_t largest_block) {
  const auto rank = [&](const Chunk& chunk) {
    const bool would_pin = is_lasting && span < chunk.block->size / 4;
    return std::pair(would_pin ? chunk.block->number + 1 : 0, index_key(chunk));
  };
  Chunk* best = recent_ != nullptr && suits(*recent_, span, largest_block) ? recent_ : nullptr;
  int candidates = is_lasting ? most_candidates : 1;
  for (auto entry = index_.lower_bound({span, 0, 0}); entry != index_.end(); ++entry) {
    Chunk& chunk = *entry->second;
    if (!suits(chunk, span, largest_block)) continue;
    if (best == nullptr || rank(chunk) < rank(*best)) best = &chunk;
    if (--candidates == 0) break;
  }
  if (best == nullptr || best == recent_) return;
  unindex(*best);
  make_recent(*best);
}

void Heap::index(Chunk& free_chunk) noexcept {
  free_chunk.index_entry = index_.emplace(index_key(free_chunk), &free_chunk).first;
}

void Heap::unindex(Chunk& free_chunk) noexcept { index_.erase(free_chunk.index_entry); }

void Heap::add(std::unique_ptr<Block> block) {
  Chunk& whole = store_.get();
  Block& added = *blocks_.emplace_back(std::move(block));
  added.heap = this;
  added.number = blocks_added_++;
  added.lowest = &whole;
  capacity_ += added.size;
  whole.begin = added.aligned.data();
  whole.end = whole.begin + added.aligned.size();
  whole.block = &added;
  whole.below = whole.above = nullptr;
  free(whole);
}

void Heap::forget(const Block& empty_block) {
  withdraw(*empty_block.lowest);
  store_.put(*empty_block.lowest);
  capacity_ -= empty_block.size;
}

std::unique_ptr<Block> Heap::remove_empty_block(std::size_t at_least, std::size_t at_most) {
  auto best = blocks_.end();
  for (auto entry = blocks_.begin(); entry != blocks_.end(); ++entry) {
    const Block& block = **entry;
    if (is_empty(block) && suits(*block.lowest, at_least, at_most) &&
        (best == blocks_.end() || block.size < (*best)->size))
      best = entry;
  }
  if (best == blocks_.end()) return nullptr;
  std::unique_ptr<Block> block = std::move(*best);
  blocks_.erase(best);
  forget(*block);
  return block;
}

void Heap::remove_empty_blocks(Blocks& removed) {
  removed.reserve(removed.size() + blocks_.size());
  for (auto& block : blocks_) {
    if (!is_empty(*block)) continue;
    forget(*block);
    removed.push_back(std::move(block));
  }
  std::erase(blocks_, nullptr);
}

std::size_t Heap::empty_bytes() const {
  std::size_t bytes = 0;
  for (const auto& block : blocks_) bytes += is_empty(*block) ? block->size : 0;
  return bytes;
}

std::size_t Heap::largest_free_chunk() const {
  return std::max(recent_ != nullptr ? recent_->span() : 0, index_.empty() ? 0 : index_.rbegin()->first[0]);
}

}  // namespace stiva::pool
