// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/pool/borrower.hpp>

#include <stiva/detail/support/text.hpp>

#include "pool/memory_pool.hpp"

namespace stiva::pool {
namespace {

SpacePool& space_of(const Chunk& loan) { return loan.arena->shard.space; }

[[noreturn, gnu::noinline]] void throw_capturing(std::string_view label) {
  throw MisuseError(
      "stiva: cannot lend memory for " + detail::quote(label) +
      " on a stream that is capturing a graph: a replay would write into memory that has been lent "
      "again. Take it before the capture, and hold it for as long as the graph lives");
}

}  // namespace

void throw_if_capturing(const Stream& stream, std::string_view label) {
  if (stream.is_capturing()) throw_capturing(label);
}

[[gnu::noinline]] void StreamHolder::throw_closed() {
  throw MisuseError("stiva: a lock, buffer, queue or event was used after Kokkos::finalize");
}

void StreamHolder::close_stream() noexcept {
  if (stream_ != nullptr) std::exchange(stream_, nullptr)->~Stream();
  id_ = synchronous;
  device_ = 0;
  state_ = Unknown;
}

void StreamHolder::identify(std::string_view label) {
  throw_if_capturing(stream(), label);
  if (state_ != Unknown) return;
  id_ = stream_->id();
  device_ = stream_->device();
  state_ = Identified;
}

void Borrower::lease_pool() { lease_ = pool_->lease(); }

// A borrower with loans was checked at its first, and has to outlive any graph that uses them.
void Borrower::check_stream(std::string_view label) {
  if (!is_synchronous() && loans_ == nullptr) identify(label);
}

[[gnu::flatten]] void* Borrower::try_stack(std::string_view label, std::size_t bytes) noexcept {
  return SpacePool::try_stack(*arena_, *loans_, stack_resource_->alignment(), label, bytes);
}

[[gnu::flatten, gnu::noinline]] void* Borrower::start_stack(MemoryResource& resource, const Label& label,
                                                            std::size_t bytes, ValueKind values) {
  check_stream(label.text);
  if (bytes == 0) return nullptr;
  SpacePool& space = pool_->space(resource, device());
  void* const memory = space.try_take(*this, label, bytes);
  return memory != nullptr ? memory : take_from(space, {label, bytes, 1, values});
}

void* Borrower::take(MemoryResource& resource, const Request& request) {
  check_stream(request.label.text);
  return request.bytes != 0 ? take_from(pool_->space(resource, device()), request) : nullptr;
}

[[gnu::flatten, gnu::noinline]] void* Borrower::take_from(SpacePool& space, const Request& request) {
  void* const memory = space.take(*this, request);
  for (const KeptStream* other : others_)
    if (must_order(*other, space.resource)) order_after(other->stream(), stream());
  return memory;
}

// This stream may still be working on a new loan for its previous borrower, unless the pool has waited.
bool Borrower::must_order(const KeptStream& other, const MemoryResource& resource) const {
  return resource.is_stream_ordered() && other.id() != id() &&
         (other.id() != synchronous || resource.is_host_reachable());
}

void Borrower::also_used_on(KeptStream& other) {
  if (!is_closed()) check_stream("also_used_on");
  other.identify("also_used_on");
  for (const KeptStream* known : others_)
    if (known->id() == other.id()) return;
  const Chunk* loan = loans_;
  while (loan != nullptr && !must_order(other, space_of(*loan).resource)) loan = loan->next;
  if (loan != nullptr) order_after(other.stream(), stream());
  // The borrower's own stream is kept too, because a buffer can move to another.
  others_.push_back(&other);
  stack_resource_ = nullptr;
  other.share();
}

void Borrower::release() noexcept {
  stack_resource_ = nullptr;
  while (loans_ != nullptr) {
    arena_->shard.space.release(*this);
    if (loans_ != nullptr) arena_ = loans_->arena;
  }
}

[[gnu::flatten]] void* BufferState::take_buffer(MemoryResource& resource, const Request& request) {
  if (request.bytes == 0) remember(request);
  return take(resource, request);
}

void* BufferState::resize(const Stream& new_stream, std::size_t bytes) {
  if (loans_ == nullptr || loans_->block == nullptr || !others_.empty() || bytes > capacity()) return nullptr;
  throw_if_capturing(new_stream, loans_->label.text());
  if (new_stream.id() != id()) return nullptr;
  space_of(*loans_).resize(*loans_, new_stream, bytes);
  return loans_->data;
}

std::size_t BufferState::capacity() const noexcept {
  return loans_ != nullptr ? space_of(*loans_).capacity_of(*loans_) : 0;
}

[[gnu::noinline]] void BufferState::remember(const Request& request) {
  origin_label_ = request.label.text;
  origin_ = request;
  origin_.label.text = origin_label_;
}

Request BufferState::origin() const {
  if (loans_ == nullptr) return origin_;
  return {.label = {loans_->label.text(), loans_->file, loans_->line},
          .bytes = 0,
          .allocator = loans_->allocator};
}

void BufferState::inherit_from(const BufferState& earlier) {
  if (auto lease = earlier.lease_ ? earlier.lease_ : earlier.origin_pool_.lock()) {
    pool_ = lease.get();
    lease_ = std::move(lease);
  }
  others_ = earlier.others_;
  for (KeptStream* other : others_) other->share();
}

BufferState& BufferState::open_empty(const Request& origin, const BufferState* earlier) {
  auto& buffer = open<BufferState>();
  buffer.remember(origin);
  if (earlier != nullptr) buffer.origin_pool_ = earlier->lease_ ? earlier->lease_ : earlier->origin_pool_;
  return buffer;
}

}  // namespace stiva::pool
