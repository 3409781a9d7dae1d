// SPDX-License-Identifier: Apache-2.0
#include "autopool/block_cache.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "autopool/saturating.hpp"

namespace stiva::autopool {

BlockCache::Loan BlockCache::take(std::size_t bytes) {
  Lock lock(mutex_);
  const auto best = idle_by_size_.lower_bound(bytes);
  if (best != idle_by_size_.end() &&
      best->first - bytes <= std::min(bytes / 4, saturating_sub(most_padding, padding()))) {
    const Position block = best->second;
    idle_by_size_.erase(best);
    lent_.splice(lent_.end(), idle_, block);
    figures_.idle -= block->size;
    ++figures_.hits;
    return {lend(block, bytes), true};
  }

  // Only a miss adds to what is held, so this keeps the bound at every moment.
  const std::size_t peak = std::max(figures_.most_in_use, figures_.in_use + bytes);
  evict(lock, saturating_sub(peak + peak / 2 + slack, figures_.held - figures_.idle + bytes));
  lock.unlock();
  // Small misses count for more, so that a limit which was set while memory was short soon rises again.
  bytes_since_adapting_ += std::max(bytes, adapting_interval / 32);
  if (bytes_since_adapting_ >= adapting_interval) adapt_idle_limit(bytes);
  void* memory = can_grow_blocks() ? add_block(grow_idle_block(bytes), bytes) : nullptr;
  if (memory == nullptr) memory = add_block(allocate_block(bytes), bytes);
  while (memory == nullptr && trim() > 0) memory = add_block(allocate_block(bytes), bytes);
  return {memory, false};
}

/// The cache forgets the block. Blocks never shrink, so a program whose sizes recur soon stops missing.
void* BlockCache::grow_idle_block(std::size_t bytes) {
  Lock lock(mutex_);
  const auto larger = idle_by_size_.lower_bound(bytes);
  if (larger == idle_by_size_.begin() || std::prev(larger)->first < bytes / 2) return nullptr;
  const Block removed = remove(std::prev(larger)->second);
  lock.unlock();
  void* const memory = grow_block(removed.memory, removed.size, bytes);
  if (memory == nullptr) free_block(removed.memory, removed.size);
  lock.lock();
  figures_.held -= removed.size;
  return memory;
}

/// Lends memory that has just come from the allocator, unless it is null.
void* BlockCache::add_block(void* memory, std::size_t bytes) {
  if (memory == nullptr) return nullptr;
  abandon(memory);  // if a block at this address was freed by a route that is not intercepted
  try {
    std::list<Block> fresh{{memory, bytes}};
    const Position block = fresh.begin();
    const Lock lock(mutex_);
    by_address_.emplace(memory, block);
    lent_.splice(lent_.end(), fresh);
    figures_.held += bytes;
    figures_.most_held = std::max(figures_.most_held, figures_.held);
    return lend(block, bytes);
  } catch (const std::bad_alloc&) {
    free_block(memory, bytes);
    return nullptr;
  }
}

void* BlockCache::lend(Position block, std::size_t bytes) {
  block->in_use = bytes;
  ++figures_.allocations;
  figures_.in_use += bytes;
  figures_.most_in_use = std::max(figures_.most_in_use, figures_.in_use);
  return block->memory;
}

bool BlockCache::release(void* memory, std::size_t most_unused) {
  Lock lock(mutex_);
  const auto entry = by_address_.find(memory);
  if (entry == by_address_.end() || entry->second->in_use == 0) return false;
  const Position block = entry->second;
  const std::size_t other_padding = padding() - (block->size - block->in_use);
  const std::size_t most_idle = std::min(idle_limit_, saturating_sub(most_unused, other_padding));
  if (block->size > most_idle) {
    free(lock, block);  // too large to keep, so evict nothing for it
  } else {
    block->by_size = idle_by_size_.emplace_hint(idle_by_size_.lower_bound(block->size), block->size, block);
    idle_.splice(idle_.end(), lent_, block);
    figures_.in_use -= std::exchange(block->in_use, 0);
    figures_.idle += block->size;
  }
  evict(lock, most_idle);
  return true;
}

/// The block still counts as held.
BlockCache::Block BlockCache::remove(Position block) {
  const Block removed = *block;
  if (removed.in_use == 0) {
    idle_by_size_.erase(removed.by_size);
    figures_.idle -= removed.size;
  }
  figures_.in_use -= removed.in_use;
  by_address_.erase(removed.memory);
  (removed.in_use == 0 ? idle_ : lent_).erase(block);
  return removed;
}

void BlockCache::free(Lock& lock, Position block) {
  const Block removed = remove(block);
  lock.unlock();
  free_block(removed.memory, removed.size);
  lock.lock();
  figures_.held -= removed.size;
}

std::size_t BlockCache::evict(Lock& lock, std::size_t most_idle) {
  std::size_t bytes = 0;
  while (figures_.idle > most_idle) {
    bytes += idle_.front().size;
    free(lock, idle_.begin());
  }
  return bytes;
}

std::size_t BlockCache::trim() {
  Lock lock(mutex_);
  return evict(lock, 0);
}

void BlockCache::close_inherited() {
  if (!mutex_.try_lock()) return;
  for (const Block& block : idle_) free_block(block.memory, block.size);
}

void BlockCache::abandon(void* memory) {
  const Lock lock(mutex_);
  if (const auto entry = by_address_.find(memory); entry != by_address_.end())
    figures_.held -= remove(entry->second).size;
}

void BlockCache::abandon_all() {
  const Lock lock(mutex_);
  while (!by_address_.empty()) figures_.held -= remove(by_address_.begin()->second).size;
}

void BlockCache::adapt_idle_limit(std::size_t coming_bytes) {
  bytes_since_adapting_ = 0;
  const std::size_t available = available_bytes();
  last_available_ = saturating_sub(available, coming_bytes);
  const std::size_t spare = available + figures().idle;
  // A request that cannot succeed says nothing about what will be left.
  const std::size_t share = idle_share(coming_bytes <= spare ? spare - coming_bytes : spare);
  Lock lock(mutex_);
  idle_limit_ = std::min(idle_setting_, share);
  evict(lock, idle_limit_);
}

void BlockCache::expect_allocation(std::size_t bytes) {
  // A stream-ordered allocation is quick, so rate-limit the query of free memory unless memory is short.
  bytes_since_adapting_ += bytes;
  if (bytes_since_adapting_ >= std::max(adapting_interval, last_available_ / 4)) adapt_idle_limit(bytes);
}

bool BlockCache::is_idle(void* memory) {
  const Lock lock(mutex_);
  const auto entry = by_address_.find(memory);
  return entry != by_address_.end() && entry->second->in_use == 0;
}

BlockCache::Figures BlockCache::figures() {
  const Lock lock(mutex_);
  return figures_;
}

}  // namespace stiva::autopool
