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
      limit_(limit),
      first_reserve_(std::min(options.reserve.find(resource.name()).value_or(0), largest_request)) {}

inline Shape SpacePool::shape_of(const Request& request, Allocator allocator) const {
  const std::size_t granule = resource_.alignment();
  return {request.bytes, std::max(request.alignment, granule), granule, observers_.guard(allocator)};
}

inline void SpacePool::record(Piece& piece, const Request& request, Allocator allocator) {
  piece.home = this;
  piece.bytes = request.bytes;
  piece.file = request.label.file;
  piece.line = request.label.line;
  piece.allocator = allocator;
  piece.is_buffer = request.is_buffer;
  piece.is_floating = request.is_floating;
  piece.label.assign(request.label.text);
  ledger_.lent(piece);
}

Piece& SpacePool::take(const Borrower& borrower, std::uint32_t thread, const Request& request) {
  Allocator allocator = request.allocator == Allocator::Default ? options_.allocator : request.allocator;
  if (allocator == Allocator::Async && !resource_.has_async_pool()) allocator = Allocator::Caching;
  const Stream& stream = *borrower.stream_;

  Lock lock(mutex_);
  if (request.bytes > largest_request) throw_out_of_memory(request, false);
  Piece* piece = nullptr;
  if (allocator == Allocator::Caching) {
    Arena::Key key{key_of(borrower.stream_id_), thread, Arena::Kind::Stack};
    if (request.is_buffer) {
      key.thread = 0;
      key.kind =
          request.bytes < options_.smallest_block / 4 ? Arena::Kind::SmallBuffers : Arena::Kind::LargeBuffers;
    }
    Arena* arena = arenas_.find(key);
    if (arena != nullptr && arena->draining().empty() && !arena->should_settle())
      piece = arena->lend(shape_of(request, allocator));
    if (piece == nullptr) piece = &make_room_and_lend(lock, key, stream, request, thread);
  } else {
    piece = &allocate_loan(lock, stream, request, allocator);
  }
  record(*piece, request, allocator);
  lock.unlock();
  if (observers_.any()) observers_.lent(*piece, stream);
  return *piece;
}

Piece& SpacePool::make_room_and_lend(Lock& lock, const Arena::Key& key, const Stream& stream,
                                     const Request& request, std::uint32_t thread) {
  const Shape shape = shape_of(request, Allocator::Caching);
  if (shape.span_at_most() > limit_) throw_out_of_memory(request, true);
  if (stream.is_capturing()) throw_capturing(request.label.text);

  Arena* const found = arenas_.find(key);
  Arena& arena = found != nullptr ? *found : add_arena(lock, key);
  const Visit visit(arena);
  drain_ready(lock, arena, &stream);
  // A stack settles once, even if memory is so short that it then needs another block.
  for (bool may_settle = true;;) {
    const bool must_settle = may_settle && arena.should_settle();
    if (!must_settle && arena.draining().size() < most_draining)
      if (Piece* piece = arena.lend(shape)) return *piece;
    if (arena.draining().size() >= most_draining || should_wait(arena, shape.span_at_most())) {
      drain_oldest(lock, arena, stream);
    } else {
      grow(lock, arena, stream, request, shape.span_at_most(), thread);
      may_settle = false;
    }
  }
}

Piece& SpacePool::allocate_loan(Lock& lock, const Stream& stream, const Request& request,
                                Allocator allocator) {
  if (stream.is_capturing()) throw_capturing(request.label.text);
  const Shape shape = shape_of(request, allocator);
  for (;;) {
    // Not rounded up, so that a sanitizer knows where the loan ends.
    const std::size_t size =
        shape.bytes + 2 * shape.guard + (shape.alignment - shape.granule) + alignment_slack_;
    std::byte* const memory = allocate(lock, stream, request, {size, size, size}, allocator).first;
    Piece& piece = pieces_.get();
    piece.block = nullptr;
    piece.arena = nullptr;
    piece.begin = memory;
    piece.end = memory + size;
    piece.data = align_up(memory + shape.guard, shape.alignment);
    if (piece.data + shape.bytes + shape.guard <= piece.end) {
      unpooled_.push(piece);
      return piece;
    }
    alignment_slack_ = shape.granule;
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

void SpacePool::release(Borrower& borrower) noexcept {
  Piece* loans = nullptr;
  Piece** last = &loans;
  bool are_pooled = true;
  for (Piece** link = &borrower.loans_; *link != nullptr;) {
    Piece& loan = **link;
    if (loan.home != this) {
      link = &loan.next;
      continue;
    }
    are_pooled = are_pooled && loan.block != nullptr;
    *link = loan.next;
    *last = &loan;
    last = &loan.next;
  }
  *last = nullptr;

  const bool is_ordered_by_stream =
      borrower.others_ == nullptr &&
      (!resource_.is_host_accessible() || key_of(borrower.stream_id_) == synchronous);
  if (!is_ordered_by_stream || !are_pooled || observers_.any()) return release_slowly(borrower, loans);

  const Lock lock(mutex_);
  end_loans(loans);
  while (loans != nullptr) {
    Piece& loan = *std::exchange(loans, loans->next);
    loan.arena->free(loan);
  }
}

inline void SpacePool::end_loans(Piece* loans) noexcept {
  bool is_out_of_order = false;
  for (Piece* loan = loans; loan != nullptr; loan = loan->next) {
    is_out_of_order =
        is_out_of_order || (loan->newer != nullptr && !loan->is_buffer && loan->block != nullptr);
    ledger_.released(*loan);
    if (loan->block != nullptr)
      loan->arena->take_back(*loan);
    else
      unpooled_.remove(*loan);
  }
  if (is_out_of_order) ++ledger_.usage.out_of_order_releases;
}

void SpacePool::release_slowly(const Borrower& borrower, Piece* loans) {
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

  Lock lock(mutex_);
  end_loans(loans);
  Piece* unpooled = nullptr;
  while (loans != nullptr) {
    Piece& loan = *std::exchange(loans, loans->next);
    if (loan.block == nullptr)
      loan.next = std::exchange(unpooled, &loan);
    else if (pending.any())
      loan.arena->draining().push(loan);
    else
      loan.arena->free(loan);
  }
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
