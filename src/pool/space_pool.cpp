// SPDX-License-Identifier: Apache-2.0
// Lending and taking back. A stream's order protects released memory from that stream's later work only.
// Where the host could touch it, or another stream has used it, the chunk is pending until that work is done.
#include "pool/space_pool.hpp"

#include "pool/memory_pool.hpp"

namespace stiva::pool {
namespace {

/// Beyond this many released chunks, waiting is cheaper than keeping track.
constexpr std::size_t most_pending = 256;

bool is_done(const PendingWork& work) {
  return !work.is_unmarked && std::ranges::all_of(work.marks, &Mark::ready);
}

}  // namespace

SpacePool::SpacePool(MemoryResource& memory, int device_number, const PoolOptions& options, std::size_t limit,
                     SpacePool* older)
    : resource(memory),
      device(device_number),
      next(older),
      options_(options),
      observers_(resource, options),
      first_reserve_(std::min(options.reserve.find(resource.name()).value_or(0), largest_request)),
      upstream(resource, options, limit, [this](bool of_all_pools) {
        of_all_pools ? MemoryPool::free_idle_blocks_of_all(resource) : free_idle_blocks();
      }) {}

// A chunk holds a guard, padding, the header, the data and another guard.
void* SpacePool::take(Borrower& borrower, const Request& request) {
  Allocator allocator = request.allocator == Allocator::Default ? options_.allocator : request.allocator;
  if (allocator == Allocator::Async && !resource.has_async_pool()) allocator = Allocator::Caching;
  const Stream& stream = borrower.stream();
  const std::size_t alignment = std::max(request.alignment, granule_);
  const std::size_t guard = observers_.guard(allocator);
  const std::size_t front = guard + round_up(request.header_bytes, granule_);
  const std::size_t size = front + (alignment - granule_) + request.bytes + guard;
  const std::size_t span = round_up(size, granule_);
  const std::uint64_t number = request.is_buffer ? Arena::no_lock : borrower.number_;

  Shard& shard = shards.mine(*this, options_.smallest_block);
  ShardLock lock(shard.mutex);
  if (request.bytes > largest_request) throw_out_of_memory(shard, request, false);
  Arena* const found = shard.find(key_of(borrower.id()));
  const bool is_pooled = allocator == Allocator::Caching;
  Chunk* loan = is_pooled && found != nullptr && found->pending.empty() ? found->lend(span, number) : nullptr;
  if (loan == nullptr) {
    throw_if_capturing(stream, request.label.text);
    const ArenaPtr arena = find_or_add_arena(shard, key_of(borrower.id()));
    // An allocation of its own is not rounded up, so that a sanitizer knows where the loan ends.
    loan = is_pooled ? &wait_or_grow(*arena, stream, request, span, number)
                     : &take_unpooled(*arena, stream, request, size, allocator);
  }
  borrower.stack_resource_ = nullptr;
  record(borrower, *loan->arena, *loan, align_up(loan->begin + front, alignment), request.bytes,
         request.label);
  loan->file = request.label.file;
  loan->line = request.label.line;
  loan->allocator = allocator;
  loan->values = request.values;
  loan->header_bytes = request.header_bytes;
  lock.unlock();
  if (observers_.any()) observers_.lent(*loan, stream);
  return loan->data;
}

[[gnu::noinline]] Chunk& SpacePool::wait_or_grow(Arena& arena, const Stream& stream, const Request& request,
                                                 std::size_t span, std::uint64_t lock) {
  // The host should be able to fill such a buffer while the stream reads an earlier one.
  const bool is_host_buffer = request.is_buffer && !resource.is_stream_ordered();
  for (free_ready(arena, &stream);; wait_for_oldest(arena, stream)) {
    const bool has_pending = !arena.pending.empty();
    if (arena.pending_count >= most_pending) continue;
    if (has_pending && !is_host_buffer && !arena.can_pass_pending(span)) continue;
    if (Chunk* chunk = arena.lend(span, lock)) return *chunk;
    if (has_pending &&
        (!is_host_buffer || arena.pending.oldest().pending.is_unmarked || !arena.can_double_buffer(span)))
      continue;
    const Upstream::Allocation block = grow(arena, stream, request, span);
    if (Chunk* chunk = arena.lend_after_growth(span, lock)) return *chunk;
    throw_out_of_memory(arena.shard, request, block.is_over_limit);
  }
}

[[gnu::noinline]] Chunk& SpacePool::take_unpooled(Arena& arena, const Stream& stream, const Request& request,
                                                  std::size_t size, Allocator allocator) {
  Upstream::Allocation own{nullptr, 0, true};
  if (size <= upstream.limit) {
    const Unlocked unlocked(arena.shard);
    own = upstream.allocate(stream, size, size, allocator, request.label.text);
  }
  if (own.memory == nullptr) throw_out_of_memory(arena.shard, request, own.is_over_limit);
  Chunk& loan = arena.shard.chunks.get();
  loan.block = nullptr;
  loan.arena = &arena;
  loan.begin = own.memory;
  loan.end = own.memory + own.size;
  loan.is_buffer = request.is_buffer;
  arena.others.push(loan);
  return loan;
}

[[gnu::noinline]] void SpacePool::throw_out_of_memory(Shard& shard, const Request& request,
                                                      bool is_over_limit) {
  const Unlocked unlocked(shard);
  upstream.throw_out_of_memory(request, is_over_limit, usage());
}

PendingWork SpacePool::pending_work_of(const Borrower& borrower) const {
  PendingWork work;
  const Stream& stream = borrower.stream();
  if (!resource.is_stream_ordered() && key_of(borrower.id()) != synchronous && !stream.is_idle()) {
    if (auto mark = stream.mark()) work.marks.push_back(std::move(mark));
    work.is_unmarked = work.marks.empty();
  }
  for (const KeptStream* other : borrower.others_) {
    if (other->is_closed() || other->id() == borrower.id() || other->stream().is_idle()) continue;
    // Idle memory keeps no stream, so without a mark this is the last chance to wait.
    if (auto mark = other->stream().mark())
      work.marks.push_back(std::move(mark));
    else
      other->stream().wait();
  }
  return work;
}

// What must happen before the shard is locked. True if the loans are to be pending.
bool SpacePool::prepare_release(const Borrower& borrower) {
  const PendingWork work = pending_work_of(borrower);
  const bool is_pending = work.is_unmarked || !work.marks.empty();
  for (Chunk* loan = borrower.loans_; is_pooled_in(loan, *borrower.loans_->arena); loan = loan->next) {
    if (observers_.any()) observers_.released(*loan);
    if (is_pending)
      loan->pending = work;
    else
      observers_.finished(*loan, &borrower.stream());
  }
  observers_.finish_checks(&borrower.stream());
  return is_pending;
}

void SpacePool::release_unpooled(Borrower& borrower) {
  Chunk& loan = *std::exchange(borrower.loans_, borrower.loans_->next);
  const Stream& stream = borrower.stream();
  const bool is_async = loan.allocator == Allocator::Async;
  observers_.released(loan);
  if (!is_async) resource.wait_for_all_streams();
  for (const auto& mark : pending_work_of(borrower).marks) stream.wait_for(*mark);
  observers_.finished(loan, &stream);
  observers_.finish_checks(&stream);
  const std::span memory(loan.begin, loan.end);
  Shard& shard = loan.arena->shard;
  ShardLock lock = shards.lock_for_release(shard);
  shard.count_release(loan);
  ChunkList::remove(loan);
  shard.chunks.put(loan);
  lock.unlock();
  upstream.deallocate(memory.data(), memory.size(), is_async ? &stream : nullptr);
}

void SpacePool::resize(Chunk& loan, const Stream& stream, std::size_t bytes) {
  // The host may write as soon as this returns.
  if (!resource.is_stream_ordered() && !stream.is_idle()) stream.wait();
  observers_.released(loan);
  observers_.finished(loan, &stream);
  observers_.finish_checks(&stream);
  ShardLock lock = shards.lock_for_release(loan.arena->shard);
  loan.arena->shard.count_release(loan);
  loan.arena->shard.count_loan(loan, bytes);
  lock.unlock();
  observers_.lent(loan, stream);
}

// The chunks are off the pending list, linked by `next`, and their work is done. `stream` is the arena's, or
// null if the host has seen that work end.
void SpacePool::free_finished(Arena& arena, Chunk* chunks, const Stream* stream) {
  if (chunks != nullptr && observers_.any()) {
    const Unlocked unlocked(arena.shard);
    for (const Chunk* chunk = chunks; chunk != nullptr; chunk = chunk->next)
      observers_.finished(*chunk, stream);
    observers_.finish_checks(stream);
  }
  while (chunks != nullptr) {
    Chunk& chunk = *std::exchange(chunks, chunks->next);
    chunk.pending.marks.clear();
    arena.leave_warm_path();
    arena.free(chunk);
    arena.shard.chunks.put(chunk);
  }
}

void SpacePool::free_ready(Arena& arena, const Stream* stream) {
  free_finished(arena, arena.remove_pending_while([](const Chunk& chunk) { return is_done(chunk.pending); }),
                stream);
}

void SpacePool::wait_for_oldest(Arena& arena, const Stream& stream) {
  // Waiting for the whole stream finishes every chunk.
  const Chunk* const oldest = &arena.pending.oldest();
  const bool is_unmarked = oldest->pending.is_unmarked;
  Chunk* const chunks =
      arena.remove_pending_while([&](const Chunk& chunk) { return is_unmarked || &chunk == oldest; });
  {
    const Unlocked unlocked(arena.shard);
    if (is_unmarked) stream.wait();
    for (const Chunk* chunk = chunks; chunk != nullptr; chunk = chunk->next)
      for (const auto& mark : chunk->pending.marks)
        resource.is_stream_ordered() ? stream.wait_for(*mark) : mark->wait();
  }
  free_finished(arena, chunks, &stream);
}

}  // namespace stiva::pool
