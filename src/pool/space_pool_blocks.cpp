// SPDX-License-Identifier: Apache-2.0
// Growing, reserving and trimming: the only code that gets blocks or frees them.
#include "pool/space_pool.hpp"

namespace stiva::pool {

[[gnu::noinline]] ArenaPtr SpacePool::find_or_add_arena(Shard& shard, StreamId stream) {
  if (Arena* found = shard.find(stream)) return found->shared_from_this();
  ArenaPtr added = shard.add_arena(stream, upstream.ceiling);
  for (; ArenaPtr victim = shard.evict(); shard.remove_unused_arenas()) {
    empty_arena(*victim);
    victim.reset();
  }
  return added;
}

Upstream::Allocation SpacePool::grow(Arena& arena, const Stream& stream, const Request& request,
                                     std::size_t span) {
  if (span > upstream.limit) return {nullptr, 0, true};
  if (const std::size_t bytes = request.is_buffer ? 0 : first_reserve_.exchange(0); bytes > 0)
    return add_block(arena, stream, request, arena.plan_reserve(span, std::max(span, bytes)));
  if (arena.size_to_settle(span) == 0 && adopt_block(arena, span)) return {};
  return add_block(arena, stream, request, arena.plan_growth(span));
}

Upstream::Allocation SpacePool::add_block(Arena& arena, const Stream& stream, const Request& request,
                                          Arena::Growth growth) {
  auto block = std::make_unique<Block>();
  {
    const Unlocked unlocked(arena.shard);
    // All other work on an arena's gaps is ordered before its stream's.
    if (!growth.outgrown.empty()) stream.wait();
    free_blocks(growth.outgrown);
    const Upstream::Allocation got =
        upstream.allocate(stream, growth.needed, growth.wanted, Allocator::Caching, request.label.text);
    if (got.memory == nullptr) return got;
    block->allocation = got.memory;
    block->size = got.size;
    block->sentinel.end = align_up(got.memory, granule_);
    block->sentinel.begin =
        block->sentinel.end + (got.memory + got.size - block->sentinel.end) / granule_ * granule_;
    const MemoryRange zeros{.begin = got.memory, .bytes = got.size, .is_written = true};
    if (options_.zeroes_blocks) resource.patterns().check_and_fill(&stream, {&zeros, 1});
    observers_.block_added(*block);
  }
  const Upstream::Allocation added{block->allocation, block->size};
  arena.add(std::move(block), growth.kind);
  return added;
}

// Threads and streams that take turns can share a block. Those that overlap raise the peak, and so get their
// own.
bool SpacePool::adopt_block(Arena& arena, std::size_t span) {
  if (arena.is_small(span) || span <= options_.smallest_block / 4) return false;
  Blocks donated;
  {
    const Unlocked unlocked(arena.shard);
    const Usage now = usage();
    const std::size_t peak = std::max(now.peak, now.in_use + span);
    if (now.reserved + span <= peak + peak / 4) return false;
    // A block that the host can touch is empty only once its work is done, so any stream may have it.
    const bool suits_any_stream = !resource.is_stream_ordered();
    for (Shard* shard : shards.all()) {
      const ShardLock lock(shard->mutex);
      for (const ArenaPtr& donor : std::vector(shard->arenas)) {
        if (!donated.empty() || donor.get() == &arena) continue;
        if (suits_any_stream) free_ready(*donor, nullptr);
        if (suits_any_stream || donor->stream == arena.stream) donor->donate(span, donated);
      }
    }
  }
  if (!donated.empty()) arena.add(std::move(donated[0]), Arena::Growth::Large);
  return !donated.empty();
}

void SpacePool::empty_arena(Arena& arena) {
  if (Chunk* pending = arena.remove_pending_while([](const Chunk&) { return true; })) {
    {
      const Unlocked unlocked(arena.shard);
      resource.wait_for_all_streams();
    }
    free_finished(arena, pending, nullptr);
  }
  arena.shard.scratch_peak = std::max(arena.shard.scratch_peak, arena.scratch_peak());
  Blocks blocks;
  arena.move_empty_blocks_to(blocks);
  const Unlocked unlocked(arena.shard);
  if (!blocks.empty() && arena.stream != synchronous) resource.wait_for_all_streams();
  free_blocks(blocks);
}

void SpacePool::free_blocks(const Blocks& blocks) {
  for (const auto& block : blocks) {
    observers_.block_removed(*block);
    upstream.deallocate(block->allocation, block->size);
  }
}

void SpacePool::free_idle_blocks(std::optional<StreamId> stream, bool is_trim) {
  for (Shard* shard : shards.all()) {
    const ShardLock lock(shard->mutex);
    for (const ArenaPtr& arena : std::vector(shard->arenas)) {
      if (stream && arena->stream != key_of(*stream)) continue;
      empty_arena(*arena);
      if (is_trim) arena->forget_peak();
    }
    shard->remove_unused_arenas();
  }
  if (is_trim && !stream) upstream.ceiling = upstream.limit.load();
}

void SpacePool::set_limit(std::size_t bytes) {
  upstream.set_limit(bytes);
  for (Shard* shard : shards.all()) {
    const ShardLock lock(shard->mutex);
    for (const ArenaPtr& arena : shard->arenas) arena->leave_warm_path();
  }
}

void SpacePool::reserve(const Stream& stream, std::size_t bytes) {
  const Request request{"stiva::reserve", bytes};
  throw_if_capturing(stream, request.label.text);
  const StreamId id = stream.id();
  const std::size_t limit = upstream.limit;
  if (bytes > std::min(limit, largest_request)) upstream.throw_out_of_memory(request, bytes > limit, usage());
  if (bytes == 0 || options_.allocator == Allocator::Direct) return;
  if (options_.allocator == Allocator::Async && resource.has_async_pool()) return;

  // Callers add up their Views' sizes, so add room for the padding between them. Under a limit, leave a round
  // size as it is: it may be an exact share of that limit.
  const std::size_t padding = options_.smallest_block / 16;
  const bool is_exact = limit != no_limit && bytes % padding == 0;
  const std::size_t wanted =
      std::max(round_up(bytes, granule_) + (is_exact ? 0 : padding), first_reserve_.exchange(0));
  Shard& shard = shards.mine(*this, options_.smallest_block);
  const ShardLock lock(shard.mutex);
  const ArenaPtr arena = find_or_add_arena(shard, id);
  while (!arena->pending.empty()) wait_for_oldest(*arena, stream);
  if (arena->try_reserve(wanted)) return;
  const Upstream::Allocation block = add_block(*arena, stream, request, arena->plan_reserve(bytes, wanted));
  if (block.memory == nullptr) throw_out_of_memory(shard, request, block.is_over_limit);
}

}  // namespace stiva::pool
