// SPDX-License-Identifier: Apache-2.0
#include "pool/upstream.hpp"

#include <algorithm>
#include <cstdio>

#include <stiva/detail/support/text.hpp>

namespace stiva::pool {
namespace {

std::string exactly(std::size_t bytes) {
  return std::to_string(bytes) + " bytes" + (bytes < 1024 ? "" : " (" + detail::format_size(bytes) + ")");
}

}  // namespace

Upstream::Allocation Upstream::allocate(const Stream& stream, BlockSizes sizes, Allocator allocator,
                                        std::string_view label) {
  if (sizes.needed > limit()) return {nullptr, 0, true};
  const bool is_async = allocator == Allocator::Async;
  bool has_reclaimed = false;
  for (int failures = 0;;) {
    std::unique_lock lock(mutex_);
    const std::size_t available = limit_ - std::min(limit_, reserved_);
    if (available < sizes.fitting && !std::exchange(has_reclaimed, true)) {
      lock.unlock();
      reclaim_.own();
      continue;
    }
    if (available < sizes.needed) return {nullptr, 0, true};

    // Close to the limit, headroom would take what the next request needs.
    std::size_t size = std::min(sizes.fitting, available);
    size += std::min(sizes.roomy - sizes.fitting, (available - size) / 8);
    reserved_ += size;
    lock.unlock();
    void* const memory = is_async ? resource_.allocate_async(stream, size)
                                  : resource_.allocate(stream, options_.block_label, size);
    if (memory != nullptr && !is_async) trace("allocated", size, label);
    lock.lock();
    if (memory != nullptr) {
      allocations_ += is_async ? 0 : 1;
      if (reserved_ > shortage_) shortage_ = no_limit;
      return {static_cast<std::byte*>(memory), size};
    }

    if (++failures == 1) shortage_ = std::min(shortage_, reserved_);
    reserved_ -= size;
    lock.unlock();
    if (failures == 1) {
      reclaim_.all_pools();
      has_reclaimed = true;
    } else if (size == sizes.needed) {
      return {};
    } else if (size <= sizes.fitting) {
      sizes.fitting = std::max(sizes.needed, size / 2 + size / 4);
    }
    sizes.roomy = sizes.fitting;
  }
}

void Upstream::deallocate(std::byte* memory, std::size_t size) {
  trace("freed", size, {});
  resource_.deallocate(options_.block_label, memory, size);
  const std::lock_guard lock(mutex_);
  reserved_ -= size;
}

void Upstream::deallocate_async(const Stream& stream, std::byte* memory, std::size_t size) {
  resource_.deallocate_async(stream, memory);
  const std::lock_guard lock(mutex_);
  reserved_ -= size;
}

void Upstream::set_limit(std::size_t bytes) {
  std::unique_lock lock(mutex_);
  limit_ = bytes;
  if (reserved_ <= bytes) return;
  lock.unlock();
  reclaim_.own();
}

std::size_t Upstream::limit() {
  const std::lock_guard lock(mutex_);
  return limit_;
}

std::size_t Upstream::room() {
  const std::lock_guard lock(mutex_);
  const std::size_t most = std::min(limit_, shortage_);
  return most - std::min(most, reserved_);
}

void Upstream::forget_shortage() {
  const std::lock_guard lock(mutex_);
  shortage_ = no_limit;
}

Usage Upstream::with_blocks(Usage loans) {
  const std::lock_guard lock(mutex_);
  loans.reserved = reserved_;
  loans.upstream_allocations = allocations_;
  return loans;
}

void Upstream::trace(const char* verb, std::size_t bytes, std::string_view label) const {
  if (!options_.trace) return;
  const std::string cause = label.empty() ? "" : " for " + detail::quote(label);
  std::fprintf(stderr, "stiva: %s %s of %s memory%s\n", verb, exactly(bytes).c_str(),
               resource_.name().c_str(), cause.c_str());
}

void Upstream::throw_out_of_memory(const Request& request, bool is_over_limit, const Usage& usage) {
  throw OutOfMemory("stiva: cannot lend " + exactly(request.bytes) + " of " + resource_.name() +
                    " memory for " + detail::quote(request.label.text) + ": " +
                    (is_over_limit ? "the limit is " + exactly(limit()) : "the memory space has run out") +
                    "; " + detail::format_size(usage.in_use) + " in use, " +
                    detail::format_size(usage.reserved) + " reserved");
}

}  // namespace stiva::pool
