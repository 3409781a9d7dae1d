// SPDX-License-Identifier: Apache-2.0
// Growing, reserving and trimming: the only code that gets blocks or frees them.
#include <algorithm>

#include "pool/space_pool.hpp"

namespace stiva::pool {

Arena& SpacePool::find_or_add_arena(Locked& locked, StreamId stream) {
  ArenaTable& arenas = locked.shard.arenas;
  if (Arena* found = arenas.find(stream)) return *found;
  std::size_t smallest_block = options_.smallest_block;
  if (!locked.shard.is_first)
    smallest_block = std::min(smallest_block, options_.smallest_block_of_later_threads);
  const Pin added(arenas.add(std::make_unique<Arena>(stream, locked.shard.chunks, smallest_block)));
  while (Arena* victim = arenas.choose_victim()) {
    Retired retired;
    empty_arena(locked, *victim, retired);
    arenas.remove_unused();
    const Unlocked unlocked(locked);
    free_blocks(retired);
  }
  return added.arena();
}

Upstream::Allocation SpacePool::grow(Locked& locked, Arena& arena, const Stream& stream,
                                     const Request& request, std::size_t span) {
  span += alignment_slack_;
  if (span > upstream_.limit()) return {nullptr, 0, true};
  if (const std::size_t bytes = request.is_buffer ? 0 : first_reserve_.exchange(0); bytes > 0)
    return add_block(locked, arena, stream, request, arena.plan_reserve(span, bytes));
  if (!arena.should_shrink(span) && adopt(locked, arena, span)) return {};
  update_ceiling(arena);
  return add_block(locked, arena, stream, request, arena.plan_growth(span));
}

Upstream::Allocation SpacePool::add_block(Locked& locked, Arena& arena, const Stream& stream,
                                          const Request& request, Arena::Growth growth) {
  auto block = std::make_unique<Block>();
  Upstream::Allocation allocation;
  {
    const Unlocked unlocked(locked);
    // All other work on an arena's free chunks is ordered before its stream's.
    if (!growth.outgrown.empty()) stream.wait();
    free_blocks({std::move(growth.outgrown)});
    allocation = upstream_.allocate(stream, growth.sizes, Allocator::Caching, request.label.text);
    if (allocation.memory == nullptr) return allocation;
    block->allocation = allocation.memory;
    block->size = allocation.size;
    std::byte* const begin = std::min(align_up(block->allocation, granule_), block->end());
    block->aligned = {begin, static_cast<std::size_t>(block->end() - begin) & ~(granule_ - 1)};
    if (begin != block->allocation) alignment_slack_ = granule_;
    const MemoryRange zeros{.begin = block->allocation, .bytes = block->size, .is_written = true};
    if (options_.zeroes_blocks) resource_.patterns().check_and_fill(&stream, {&zeros, 1});
    observers_.block_added(*block);
  }
  arena.add(growth, std::move(block));
  update_ceiling(arena);
  return allocation;
}

void SpacePool::update_ceiling(Arena& arena) { arena.ceiling = arena.capacity() + upstream_.room(); }

// Threads and streams that take turns can share a block. Those that overlap raise the peak, and so get their
// own.
bool SpacePool::adopt(Locked& locked, Arena& arena, std::size_t span) {
  if (arena.is_small(span) || span <= options_.smallest_block / 4) return false;
  std::unique_ptr<Block> block;
  {
    const Unlocked unlocked(locked);
    const Usage now = usage();
    const std::size_t peak = std::max(now.peak, now.in_use + span);
    if (now.reserved + span <= peak + peak / 4) return false;
    for (Shard* shard : shards_.all()) {
      Locked other(*shard);
      // A block that the host can touch is empty only once its work is done, so any stream may have it.
      const bool is_any_stream = resource_.is_host_accessible();
      for (const Pin& donor : pin_arenas(other, is_any_stream ? std::nullopt : std::optional(arena.stream))) {
        if (block || &donor.arena() == &arena) continue;
        if (is_any_stream) free_ready(other, donor.arena(), nullptr);
        block = donor.arena().donate(span);
      }
    }
  }
  if (!block) return false;
  arena.adopt(std::move(block));
  return true;
}

std::deque<SpacePool::Pin> SpacePool::pin_arenas(Locked& locked, std::optional<StreamId> stream) {
  std::deque<Pin> pins;
  for (const auto& arena : locked.shard.arenas)
    if (!stream || arena->stream == *stream) pins.emplace_back(*arena);
  return pins;
}

void SpacePool::empty_arena(Locked& locked, Arena& arena, Retired& retired) {
  const Pin pin(arena);
  Chunk* pending = nullptr;
  while (!arena.pending.empty()) arena.pending.move_oldest_to(pending);
  if (pending != nullptr) {
    const Unlocked unlocked(locked);
    resource_.wait_for_all_streams();
  }
  free_finished(locked, pending, nullptr);
  const std::size_t count = retired.blocks.size();
  arena.remove_empty_blocks(retired.blocks);
  retired.may_be_in_use |= retired.blocks.size() > count && arena.stream != synchronous;
  locked.shard.scratch_peak = std::max(locked.shard.scratch_peak, arena.scratch_peak());
}

void SpacePool::empty_arenas(std::optional<StreamId> stream, bool forgets_peaks) {
  Retired retired;
  for (Shard* shard : shards_.all()) {
    Locked locked(*shard);
    for (const Pin& pin : pin_arenas(locked, stream)) {
      empty_arena(locked, pin.arena(), retired);
      if (forgets_peaks) pin.arena().forget_peak();
    }
    shard->arenas.remove_unused();
  }
  free_blocks(retired);
}

void SpacePool::free_blocks(const Retired& retired) {
  if (retired.may_be_in_use) resource_.wait_for_all_streams();
  for (const auto& block : retired.blocks) {
    observers_.block_removed(*block);
    upstream_.deallocate(block->allocation, block->size);
  }
}

void SpacePool::trim(std::optional<StreamId> stream) {
  empty_arenas(stream ? std::optional(key_of(*stream)) : std::nullopt, true);
  if (!stream) upstream_.forget_shortage();
  update_ceilings();
}

void SpacePool::set_limit(std::size_t bytes) {
  upstream_.set_limit(bytes);
  update_ceilings();
}

void SpacePool::update_ceilings() {
  for (Shard* shard : shards_.all()) {
    const Locked locked(*shard);
    for (const auto& arena : shard->arenas) update_ceiling(*arena);
  }
}

void SpacePool::reserve(const Stream& stream, std::size_t bytes) {
  const Request request{"stiva::reserve", bytes};
  if (stream.is_capturing()) throw_capturing(request.label.text);
  const StreamId id = stream.id();
  const bool is_over_limit = bytes > upstream_.limit();
  Locked locked(shards_.mine());
  if (is_over_limit || bytes > largest_request) throw_out_of_memory(locked, request, is_over_limit);
  if (bytes == 0 || options_.allocator == Allocator::Direct) return;
  if (options_.allocator == Allocator::Async && resource_.has_async_pool()) return;

  Arena& arena = find_or_add_arena(locked, id);
  const Pin pin(arena);
  while (!arena.pending.empty()) wait_for_oldest(locked, arena, stream);
  // Callers add up their Views' sizes, and know nothing of the padding between them.
  const std::size_t padded =
      std::max(round_up(bytes, granule_) + options_.smallest_block / 16, first_reserve_.exchange(0));
  if (arena.try_reserve(padded)) return;
  const Upstream::Allocation block =
      add_block(locked, arena, stream, request, arena.plan_reserve(bytes, padded));
  if (block.memory == nullptr) throw_out_of_memory(locked, request, block.is_over_limit);
}

}  // namespace stiva::pool
