// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/pool/borrower.hpp>

#include <stiva/detail/support/text.hpp>

#include "pool/borrower_registry.hpp"
#include "pool/lender.hpp"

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
  return borrower;
}

void Borrower::close_all() {
  const std::vector<Borrower*> borrowers = BorrowerRegistry::all();
  // Loans wait for other records' streams, so all loans end first.
  for (Borrower* borrower : borrowers) borrower->release();
  for (Borrower* borrower : borrowers) borrower->end_stream();
}

inline void Borrower::end_stream() noexcept {
  if (stream_ != nullptr) std::exchange(stream_, nullptr)->~Stream();
}

[[gnu::flatten]] void Borrower::drop() noexcept {
  // A sole owner needs no read-modify-write: nobody else can share the record.
  if (owners() != 1 && owners_.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  release();
  if (others_ != nullptr) drop_others();
  end_stream();
  kept_.reset();
  BorrowerRegistry::put(*this);
}

[[gnu::noinline]] void Borrower::drop_others() noexcept {
  while (others_ != nullptr) std::exchange(others_, others_->next_)->drop();
}

inline void Borrower::identify_stream(std::string_view label) {
  const Stream& own = stream();
  // A record with loans was checked at its first, and has to outlive any graph that uses them.
  if (loans_ != nullptr) return;
  if (own.is_capturing()) throw_capturing(label);
  if (is_identified_) return;
  stream_id_ = own.id();
  device_ = own.device();
  is_identified_ = true;
}

[[gnu::flatten]] void* Borrower::take(Lender& lender, MemoryResource& resource, const Request& request) {
  if (loans_ != nullptr && &lender == last_lender_ && &resource == &loans_->home->resource() &&
      loans_->block != nullptr && others_ == nullptr && !request.is_buffer) {
    if (Piece* loan = loans_->home->take_above(*loans_, request)) {
      loan->next = std::exchange(loans_, loan);
      return loan->data;
    }
  }
  return find_space_and_take(lender, resource, request);
}

[[gnu::flatten, gnu::noinline]] void* Borrower::find_space_and_take(Lender& lender, MemoryResource& resource,
                                                                    const Request& request) {
  identify_stream(request.label.text);
  if (request.is_buffer) buffer_request_ = request;
  if (request.bytes == 0) return take_nothing(request);
  SpacePool& space = lender.space(resource, device_);
  const std::uint32_t thread = BorrowerRegistry::thread_number();
  Piece* loan = space.take_from_top(stream_id_, thread, request);
  if (loan == nullptr) loan = &space.take(*this, thread, request);
  loan->next = std::exchange(loans_, loan);
  last_lender_ = &lender;
  if (others_ != nullptr && !resource.is_host_accessible()) order_others();
  return loan->data;
}

[[gnu::noinline]] void* Borrower::take_nothing(const Request& request) {
  if (request.is_buffer) empty_buffer_label_ = request.label.text;
  return nullptr;
}

[[gnu::noinline]] void Borrower::order_others() const {
  for (const Borrower* other = others_; other != nullptr; other = other->next_)
    order_after(*other->stream_, *stream_);
}

void Borrower::also_used_on(Borrower& other) {
  identify_stream("also_used_on");
  other.identify_stream("also_used_on");
  for (const Borrower* known = others_; known != nullptr; known = known->next_)
    if (known->stream_id_ == other.stream_id_) return;
  if (other.stream_id_ == stream_id_ || other.stream_id_ == synchronous) return;

  // This stream may still be working on the memory for its previous borrower.
  for (const Piece* loan = loans_; loan != nullptr; loan = loan->next) {
    if (loan->home->resource().is_host_accessible()) continue;
    order_after(*other.stream_, *stream_);
    break;
  }
  other.share();
  other.next_ = std::exchange(others_, &other);
}

void Borrower::release() noexcept {
  while (loans_ != nullptr) loans_->home->release(*this);
}

void* Borrower::resize(const Stream& new_stream, std::size_t bytes) {
  if (loans_ == nullptr || loans_->block == nullptr || others_ != nullptr || bytes > capacity())
    return nullptr;
  if (new_stream.is_capturing()) throw_capturing(loans_->label.text());
  if (new_stream.id() != stream_id_) return nullptr;
  loans_->home->resize(*loans_, new_stream, bytes);
  return loans_->data;
}

std::size_t Borrower::capacity() const noexcept {
  return loans_ != nullptr ? loans_->home->capacity_of(*loans_) : 0;
}

Request Borrower::last_request() const {
  Request request = buffer_request_;
  if (loans_ != nullptr)
    request.label.text = loans_->label.text();
  else
    request.label.text = request.bytes == 0 ? std::string_view(empty_buffer_label_) : std::string_view();
  return request;
}

}  // namespace stiva::pool
