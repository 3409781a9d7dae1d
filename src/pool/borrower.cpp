// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/pool/borrower.hpp>

#include <stiva/detail/support/text.hpp>

#include "pool/borrower_registry.hpp"
#include "pool/memory_pool.hpp"

namespace stiva::pool {

[[gnu::noinline]] void throw_capturing(std::string_view label) {
  throw MisuseError(
      "stiva: cannot lend memory for " + detail::quote(label) +
      " on a stream that is capturing a graph: a replay would write into memory that has been lent "
      "again. Take it before the capture, and hold it for as long as the graph lives");
}

[[gnu::noinline]] void Borrower::throw_closed() {
  throw MisuseError("stiva: a lock, buffer, queue or event was used after Kokkos::finalize");
}

Borrower& Borrower::open() {
  Borrower& borrower = BorrowerRegistry::get();
  borrower.owners_.store(1, std::memory_order_relaxed);
  borrower.is_identified_ = false;
  borrower.number_ = BorrowerRegistry::next_borrower_number();
  return borrower;
}

void Borrower::close_all() {
  const std::vector<Borrower*> borrowers = BorrowerRegistry::all();
  // Loans wait for other borrowers' streams, so all loans end first.
  for (Borrower* borrower : borrowers) borrower->release();
  for (Borrower* borrower : borrowers) borrower->end_stream();
}

void Borrower::lease_pool() { lease_ = pool_->lease(); }

inline void Borrower::end_stream() noexcept {
  if (stream_ != nullptr) std::exchange(stream_, nullptr)->~Stream();
}

[[gnu::flatten]] void Borrower::drop() noexcept {
  // A sole owner needs no read-modify-write: nobody else can share the borrower.
  if (owners() != 1 && owners_.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  release();
  end_stream();
  if (!others_.empty() || lease_ || origin_) drop_rarely_used();
  BorrowerRegistry::put(*this);
}

[[gnu::noinline]] void Borrower::drop_rarely_used() noexcept {
  for (; !others_.empty(); others_.pop_back()) others_.back()->drop();
  lease_.reset();
  origin_.reset();
  origin_pool_.reset();
}

inline void Borrower::identify_stream(std::string_view label) {
  const Stream& own = stream();
  // A borrower with loans was checked at its first, and has to outlive any graph that uses them.
  if (loans_ != nullptr) return;
  if (own.is_capturing()) throw_capturing(label);
  if (is_identified_) return;
  stream_id_ = own.id();
  device_ = own.device();
  is_identified_ = true;
}

[[gnu::flatten]] void* Borrower::take(MemoryPool& pool, MemoryResource& resource, const Request& request) {
  if (loans_ != nullptr && &pool == pool_of_newest_ && &resource == &loans_->space->resource() &&
      others_.empty()) {
    if (Chunk* loan = loans_->space->try_take_beside(*loans_, *this, request)) {
      loan->next = std::exchange(loans_, loan);
      return loan->data;
    }
  }
  return find_space_and_take(pool, resource, request);
}

[[gnu::flatten, gnu::noinline]] void* Borrower::find_space_and_take(MemoryPool& pool,
                                                                    MemoryResource& resource,
                                                                    const Request& request) {
  identify_stream(request.label.text);
  if (request.bytes == 0) {
    if (request.is_buffer) remember(request);
    return nullptr;
  }
  SpacePool& space = pool.space(resource, device_);
  Chunk* loan = space.try_take(*this, request);
  if (loan == nullptr) loan = &space.take(*this, request);
  loan->next = std::exchange(loans_, loan);
  pool_of_newest_ = &pool;
  if (!others_.empty()) order_others(resource);
  return loan->data;
}

// This stream may still be working on a new loan for its previous borrower, unless the pool has waited.
bool Borrower::must_order(const Borrower& other, const MemoryResource& resource) const {
  return !resource.is_host_accessible() && other.stream_id_ != stream_id_ &&
         (other.stream_id_ != synchronous || resource.is_host_reachable());
}

[[gnu::noinline]] void Borrower::order_others(const MemoryResource& resource) const {
  for (const Borrower* other : others_)
    if (must_order(*other, resource)) order_after(*other->stream_, *stream_);
}

void Borrower::also_used_on(Borrower& other) {
  if (stream_ != nullptr) identify_stream("also_used_on");
  other.identify_stream("also_used_on");
  for (const Borrower* known : others_)
    if (known->stream_id_ == other.stream_id_) return;
  for (const Chunk* loan = loans_; loan != nullptr; loan = loan->next) {
    if (!must_order(other, loan->space->resource())) continue;
    order_after(*other.stream_, *stream_);
    break;
  }
  // The borrower's own stream is kept too, because a buffer can move to another.
  others_.push_back(&other);
  other.share();
}

void Borrower::release() noexcept {
  while (loans_ != nullptr) loans_->space->release(*this);
}

void* Borrower::resize(const Stream& new_stream, std::size_t bytes) {
  if (loans_ == nullptr || loans_->block == nullptr || !others_.empty() || bytes > capacity()) return nullptr;
  if (new_stream.is_capturing()) throw_capturing(loans_->label.text());
  if (new_stream.id() != stream_id_) return nullptr;
  loans_->space->resize(*loans_, new_stream, bytes);
  return loans_->data;
}

std::size_t Borrower::capacity() const noexcept {
  return loans_ != nullptr ? loans_->space->capacity_of(*loans_) : 0;
}

[[gnu::noinline]] void Borrower::remember(const Request& request) {
  origin_label_ = request.label.text;
  origin_ = request;
  origin_->label.text = origin_label_;
}

Request Borrower::origin() const {
  if (loans_ == nullptr) return origin_.value_or(Request{"", 0});
  Request request{{loans_->label.text(), loans_->file, loans_->line}, 0};
  request.allocator = loans_->allocator;
  return request;
}

void Borrower::succeed(const Borrower& earlier) {
  if (auto lease = earlier.lease_ ? earlier.lease_ : earlier.origin_pool_.lock()) {
    pool_ = lease.get();
    lease_ = std::move(lease);
  }
  others_ = earlier.others_;
  for (Borrower* other : others_) other->share();
}

Borrower& Borrower::open_empty(const Request& origin, const Borrower* earlier) {
  Borrower& borrower = open();
  borrower.remember(origin);
  if (earlier != nullptr) borrower.origin_pool_ = earlier->lease_ ? earlier->lease_ : earlier->origin_pool_;
  return borrower;
}

}  // namespace stiva::pool
