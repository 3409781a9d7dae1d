// SPDX-License-Identifier: Apache-2.0
#include "pool/space_pool.hpp"

#include <algorithm>

namespace stiva::pool {

SpacePool::SpacePool(MemoryResource& resource, int device, const PoolOptions& options, std::size_t limit,
                     std::function<void()> trim_all_pools)
    : resource_(resource),
      device_(device),
      options_(options),
      observers_(resource, options),
      is_plain_(!observers_.any() && options.allocator == Allocator::Caching),
      upstream_(resource, options, limit, {[this] { free_idle_blocks(); }, std::move(trim_all_pools)}),
      first_reserve_(std::min(options.reserve.find(resource.name()).value_or(0), largest_request)) {}

// A chunk holds a guard, padding, the header, the data and another guard.
Chunk& SpacePool::take(const Borrower& borrower, const Request& request) {
  Allocator allocator = request.allocator == Allocator::Default ? options_.allocator : request.allocator;
  if (allocator == Allocator::Async && !resource_.has_async_pool()) allocator = Allocator::Caching;
  const Stream& stream = *borrower.stream_;
  const std::size_t alignment = std::max(request.alignment, granule_);
  const std::size_t guard = observers_.guard(allocator);
  const std::size_t front = guard + round_up(request.header_bytes, granule_);
  const std::size_t size = front + (alignment - granule_) + request.bytes + guard;

  Locked locked(shards_.mine());
  if (request.bytes > largest_request) throw_out_of_memory(locked, request, false);
  // An allocation of its own is not rounded up, so that a sanitizer knows where the loan ends.
  Chunk& chunk = allocator == Allocator::Caching ? lend(locked, borrower, request, round_up(size, granule_))
                                                 : allocate_loan(locked, stream, request, size, allocator);
  chunk.data = align_up(chunk.begin + front, alignment);
  const bool is_over_quota = record(locked.shard, chunk, request, allocator);
  locked.lock.unlock();
  if (is_over_quota) shards_.raise_quota(locked.shard);
  if (observers_.any()) observers_.lent(chunk, stream);
  return chunk;
}

Chunk& SpacePool::lend(Locked& locked, const Borrower& borrower, const Request& request, std::size_t span) {
  const Stream& stream = *borrower.stream_;
  const Demand demand{span, lock_of(borrower, request)};
  if (Arena* found = locked.shard.arenas.find(key_of(borrower.stream_id_)); found && found->pending.empty())
    if (Chunk* chunk = found->lend(demand)) return *chunk;

  if (stream.is_capturing()) throw_capturing(request.label.text);
  Arena& arena = find_or_add_arena(locked, key_of(borrower.stream_id_));
  const Pin pin(arena);
  free_ready(locked, arena, &stream);
  for (;;) {
    const bool waits_first = should_wait_first(arena, demand);
    if (Chunk* chunk = waits_first ? nullptr : arena.lend(demand)) return *chunk;
    if (waits_first || should_wait(arena, demand)) {
      wait_for_oldest(locked, arena, stream);
      continue;
    }
    const Upstream::Allocation block = grow(locked, arena, stream, request, span);
    // Whatever came of it, the arena has done its best. Only a misaligned block can be too small.
    if (Chunk* chunk = arena.lend_after_growth(demand)) return *chunk;
    if (block.memory == nullptr) throw_out_of_memory(locked, request, block.is_over_limit);
  }
}

Chunk& SpacePool::allocate_loan(Locked& locked, const Stream& stream, const Request& request,
                                std::size_t size, Allocator allocator) {
  if (stream.is_capturing()) throw_capturing(request.label.text);
  Upstream::Allocation own;
  for (const Unlocked unlocked(locked);;) {
    const std::size_t padded = size + alignment_slack_;
    own = upstream_.allocate(stream, {padded, padded, padded}, allocator, request.label.text);
    if (own.memory == nullptr || padded > size || own.memory == align_up(own.memory, granule_)) break;
    alignment_slack_ = granule_;
    deallocate(stream, own.memory, own.size, allocator);
  }
  if (own.memory == nullptr) throw_out_of_memory(locked, request, own.is_over_limit);
  Chunk& chunk = locked.shard.chunks.get();
  chunk.block = nullptr;
  chunk.arena = nullptr;
  chunk.begin = own.memory;
  chunk.end = own.memory + own.size;
  locked.shard.unpooled.push(chunk);
  return chunk;
}

void SpacePool::deallocate(const Stream& stream, std::byte* memory, std::size_t size, Allocator allocator) {
  if (allocator == Allocator::Async)
    upstream_.deallocate_async(stream, memory, size);
  else
    upstream_.deallocate(memory, size);
}

void SpacePool::throw_out_of_memory(Locked& locked, const Request& request, bool is_over_limit) {
  const Unlocked unlocked(locked);
  upstream_.throw_out_of_memory(request, is_over_limit, usage());
}

void SpacePool::release_slowly(Borrower& borrower) {
  Shard& shard = *borrower.loans_->shard;
  Chunk* loans = nullptr;
  Chunk** last = &loans;
  for (Chunk** link = &borrower.loans_; *link != nullptr;) {
    if ((*link)->shard == &shard) {
      *last = std::exchange(*link, (*link)->next);
      last = &(*last)->next;
    } else {
      link = &(*link)->next;
    }
  }
  *last = nullptr;

  const Stream& stream = *borrower.stream_;
  const PendingWork pending = pending_work_of(borrower);
  for (Chunk* loan = loans; loan != nullptr; loan = loan->next) {
    observers_.released(*loan);
    if (loan->block == nullptr) {
      if (loan->allocator == Allocator::Direct) resource_.wait_for_all_streams();
      for (const auto& mark : pending.marks) stream.wait_for(*mark);
    }
    if (loan->block == nullptr || !pending.any())
      observers_.finished(*loan, &stream);
    else
      loan->pending = pending;
  }
  observers_.finish_checks(&stream);

  Locked locked(shard);
  bool is_out_of_order = false;
  while (loans != nullptr) {
    Chunk& loan = *std::exchange(loans, loans->next);
    shard.ledger.released(loan);
    if (loan.block == nullptr) {
      shard.unpooled.remove(loan);
      {
        const Unlocked unlocked(locked);
        deallocate(stream, loan.begin, loan.span(), loan.allocator);
      }
      shard.chunks.put(loan);
      continue;
    }
    is_out_of_order |= is_below_another(loan);
    loan.arena->take_back(loan);
    if (pending.any())
      loan.arena->pending.push(loan);
    else
      loan.block->heap->free(loan);
  }
  shard.ledger.out_of_order_releases += is_out_of_order ? 1 : 0;
}

std::size_t SpacePool::capacity_of(const Chunk& loan) const {
  return static_cast<std::size_t>(loan.end - loan.data) - observers_.guard(loan.allocator);
}

void SpacePool::resize(Chunk& loan, const Stream& stream, std::size_t bytes) {
  // The host may write as soon as this returns.
  if (resource_.is_host_accessible() && !stream.is_idle()) stream.wait();
  observers_.released(loan);
  observers_.finished(loan, &stream);
  observers_.finish_checks(&stream);
  Locked locked(*loan.shard);
  locked.shard.ledger.released(loan);
  loan.bytes = bytes;
  const bool is_over_quota = locked.shard.ledger.lent(loan);
  locked.lock.unlock();
  if (is_over_quota) shards_.raise_quota(locked.shard);
  observers_.lent(loan, stream);
}

PeakReport SpacePool::report() {
  PeakReport report{resource_.name(), device_, {}, 0, {}};
  shards_.report(report);
  report.usage = upstream_.with_blocks(report.usage);
  return report;
}

}  // namespace stiva::pool
