// SPDX-License-Identifier: Apache-2.0
#include "pool/space_pool.hpp"

#include <algorithm>

namespace stiva::pool {
namespace {

/// Beyond this many released pieces, waiting is cheaper than keeping track.
constexpr std::size_t most_draining = 256;

}  // namespace

SpacePool::SpacePool(MemoryResource& resource, int device, const LenderOptions& options, std::size_t limit)
    : resource_(resource),
      device_(device),
      options_(options),
      observers_(resource, options),
      is_plain_(!observers_.any() && options.allocator == Allocator::Caching),
      limit_(limit),
      first_reserve_(std::min(options.reserve.find(resource.name()).value_or(0), largest_request)) {}

Footprint SpacePool::footprint_of(const Request& request, Allocator allocator) const {
  return {request.bytes, std::max(request.alignment, granule_), granule_, observers_.guard(allocator)};
}

Piece& SpacePool::take(const Borrower& borrower, std::uint32_t thread, const Request& request) {
  Allocator allocator = request.allocator == Allocator::Default ? options_.allocator : request.allocator;
  if (allocator == Allocator::Async && !resource_.has_async_pool()) allocator = Allocator::Caching;
  const Stream& stream = *borrower.stream_;

  Lock lock(mutex_);
  if (request.bytes > largest_request) throw_out_of_memory(request, false);
  Piece& piece = allocator == Allocator::Caching
                     ? lend(lock, key_of(borrower.stream_id_, thread, request), stream, request, thread)
                     : allocate_loan(lock, stream, request, allocator);
  record(piece, request, allocator);
  lock.unlock();
  if (observers_.any()) observers_.lent(piece, stream);
  return piece;
}

Piece& SpacePool::lend(Lock& lock, const Arena::Key& key, const Stream& stream, const Request& request,
                       std::uint32_t thread) {
  const Footprint footprint = footprint_of(request, Allocator::Caching);
  Arena* const found = arenas_.find(key);
  if (found != nullptr && found->draining().empty() && !found->should_settle())
    if (Piece* piece = found->lend(footprint)) return *piece;

  if (footprint.span_at_most() > limit_) throw_out_of_memory(request, true);
  if (stream.is_capturing()) throw_capturing(request.label.text);
  Arena& arena = found != nullptr ? *found : add_arena(lock, key);
  const Visit visit(arena);
  drain_ready(lock, arena, &stream);
  // A stack settles once, even if memory is so short that it then needs another block.
  for (bool may_settle = true;;) {
    const bool must_settle = may_settle && arena.should_settle();
    if (!must_settle && arena.draining().size() < most_draining)
      if (Piece* piece = arena.lend(footprint)) return *piece;
    if (arena.draining().size() >= most_draining || should_wait(arena, footprint.span_at_most())) {
      drain_oldest(lock, arena, stream);
    } else {
      grow(lock, arena, stream, request, footprint.span_at_most(), thread);
      may_settle = false;
    }
  }
}

Piece& SpacePool::allocate_loan(Lock& lock, const Stream& stream, const Request& request,
                                Allocator allocator) {
  if (stream.is_capturing()) throw_capturing(request.label.text);
  const Footprint footprint = footprint_of(request, allocator);
  for (;;) {
    // Not rounded up, so that a sanitizer knows where the loan ends.
    const std::size_t size =
        footprint.bytes + 2 * footprint.guard + (footprint.alignment - footprint.granule) + alignment_slack_;
    std::byte* const memory = allocate(lock, stream, request, {size, size, size}, allocator).first;
    Piece& piece = pieces_.get();
    piece.block = nullptr;
    piece.arena = nullptr;
    piece.begin = memory;
    piece.end = memory + size;
    piece.data = align_up(memory + footprint.guard, footprint.alignment);
    if (piece.data + footprint.bytes + footprint.guard <= piece.end) {
      unpooled_.push(piece);
      return piece;
    }
    alignment_slack_ = footprint.granule;
    piece.allocator = allocator;
    const Unlocked unlocked(lock);
    deallocate(piece, stream);
  }
}

void SpacePool::deallocate(Piece& loan, const Stream& stream) {
  if (loan.allocator == Allocator::Async) {
    resource_.deallocate_async(stream, loan.begin);
  } else {
    trace("freed", loan.span(), {});
    resource_.deallocate(options_.block_label, loan.begin, loan.span());
  }
  const Lock lock(mutex_);
  ledger_.usage.reserved -= loan.span();
  pieces_.put(loan);
}

void SpacePool::release_slowly(Borrower& borrower) {
  Piece* loans = nullptr;
  Piece** last = &loans;
  for (Piece** link = &borrower.loans_; *link != nullptr;) {
    if ((*link)->home == this) {
      *last = std::exchange(*link, (*link)->next);
      last = &(*last)->next;
    } else {
      link = &(*link)->next;
    }
  }
  *last = nullptr;

  const Stream& stream = *borrower.stream_;
  const PendingWork pending = pending_work_of(borrower);
  for (Piece* loan = loans; loan != nullptr; loan = loan->next) {
    observers_.released(*loan);
    if (loan->block == nullptr) {
      if (loan->allocator == Allocator::Direct) resource_.wait_for_all_streams();
      for (const auto& mark : pending.marks) stream.wait_for(*mark);
    }
    if (loan->block == nullptr || !pending.any())
      observers_.drained(*loan, &stream);
    else
      loan->pending = pending;
  }
  observers_.finish_checks(&stream);

  Lock lock(mutex_);
  Piece* unpooled = nullptr;
  bool is_out_of_order = false;
  while (loans != nullptr) {
    Piece& loan = *std::exchange(loans, loans->next);
    ledger_.released(loan);
    if (loan.block == nullptr) {
      unpooled_.remove(loan);
      loan.next = std::exchange(unpooled, &loan);
      continue;
    }
    is_out_of_order |= is_below_another(loan);
    loan.arena->take_back(loan);
    if (pending.any())
      loan.arena->draining().push(loan);
    else
      loan.arena->free(loan);
  }
  ledger_.usage.out_of_order_releases += is_out_of_order ? 1 : 0;
  lock.unlock();
  while (unpooled != nullptr) deallocate(*std::exchange(unpooled, unpooled->next), stream);
}

std::size_t SpacePool::capacity_of(const Piece& loan) const {
  return static_cast<std::size_t>(loan.end - loan.data) - observers_.guard(loan.allocator);
}

void SpacePool::resize(Piece& loan, const Stream& stream, std::size_t bytes) {
  // The host may write as soon as this returns.
  if (resource_.is_host_accessible() && !stream.is_idle()) stream.wait();
  observers_.released(loan);
  observers_.drained(loan, &stream);
  observers_.finish_checks(&stream);
  {
    const Lock lock(mutex_);
    ledger_.released(loan);
    loan.bytes = bytes;
    ledger_.lent(loan);
  }
  observers_.lent(loan, stream);
}

Usage SpacePool::usage() {
  const Lock lock(mutex_);
  return ledger_.usage;
}

void SpacePool::reset_peak() {
  const Lock lock(mutex_);
  ledger_.restart_peak();
}

std::string SpacePool::label_of_loan_at(const void* address) {
  const Lock lock(mutex_);
  std::vector<const PieceList*> lists{&unpooled_};
  for (const auto& arena : arenas_) lists.push_back(&arena->lent());
  const std::less<const void*> is_before;
  for (const PieceList* list : lists)
    for (const Piece* loan = list->oldest(); loan != nullptr; loan = loan->newer)
      if (!is_before(address, loan->data) && is_before(address, loan->data + loan->bytes))
        return std::string(loan->label.text());
  return {};
}

PeakReport SpacePool::report() {
  const Lock lock(mutex_);
  std::size_t high_water = past_high_water_;
  std::vector<const PieceList*> lists{&unpooled_};
  for (const auto& arena : arenas_) {
    lists.push_back(&arena->lent());
    if (arena->is_stack()) high_water = std::max(high_water, arena->high_water());
  }
  return {resource_.name(), device_, ledger_.usage, high_water, ledger_.live_at_peak(lists)};
}

}  // namespace stiva::pool
