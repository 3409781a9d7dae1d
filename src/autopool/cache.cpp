// SPDX-License-Identifier: Apache-2.0
#include "autopool/cache.hpp"

#include <algorithm>

#include "autopool/mode.hpp"

namespace stiva::autopool {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
/// Less than the 64 MiB of the manual, which also cover this library and the allocator's rounding.
constexpr std::size_t slack = 48 * mebibyte;
/// No idle block can be freed to make up for this, so it is all that a program can lose to the cache.
constexpr std::size_t most_padding = 64 * mebibyte;
/// Asking how much memory is left costs system calls, so it is done once for this many new bytes.
constexpr std::size_t adapting_interval = 32 * mebibyte;

/// Stands for the caller's stream, and tells a miss from a hit.
struct Attempt final : pool::Stream {
  pool::StreamId id() const override { return pool::synchronous; }
  void wait() const override {}

  mutable bool reached_allocator = false;
};

}  // namespace

Cache::Cache(const char* space, MemoryKind kind, std::size_t granule, AllocationTable& table)
    : MemoryResource(space, granule, kind != MemoryKind::Device),
      space_(space),
      kind_(kind),
      table_(table),
      idle_setting_(mode().idle.find(space).value_or(no_limit)),
      blocks_(*this, {.idle_limit = idle_setting_, .slack = slack, .most_padding = most_padding}),
      bytes_since_adapting_(adapting_interval) {}

Cache::Loan Cache::take(std::size_t bytes) {
  const Attempt attempt;
  const std::size_t rounded = (bytes + alignment() - 1) & ~(alignment() - 1);
  void* const memory = blocks_.take(attempt, rounded);
  if (memory == nullptr) return {};

  table_.start_loan(memory, bytes);
  ++allocations_;
  if (attempt.reached_allocator) {
    const std::size_t held = blocks_.usage().reserved;
    for (std::size_t most = most_held_; most < held && !most_held_.compare_exchange_weak(most, held);) {
    }
  } else {
    ++hits_;
  }
  if (mode().check) poison(memory, rounded / sizeof poison_word);
  return {memory, !attempt.reached_allocator};
}

void Cache::abandon(void* memory) {
  table_.remove(memory);
  blocks_.abandon(memory);
}

void Cache::abandon_all() {
  table_.remove_all_of(*this);
  blocks_.abandon_all();
}

CacheFigures Cache::figures() { return {space_, allocations_, hits_, blocks_.usage().peak, most_held_}; }

void Cache::poison(void* memory, std::size_t words) {
  std::fill_n(static_cast<std::uint32_t*>(memory), words, poison_word);
}

void Cache::adapt_idle_limit(std::size_t coming_bytes) {
  bytes_since_adapting_ = 0;
  const std::size_t available = available_bytes();
  const std::size_t spare = available + idle_bytes();
  last_available_ = available - std::min(available, coming_bytes);
  // A request that cannot succeed says nothing about what will be left.
  const std::size_t left = coming_bytes <= spare ? spare - coming_bytes : spare;
  blocks_.set_idle_limit(std::min(idle_setting_, idle_share(left)));
}

void Cache::expect_allocation(std::size_t bytes) {
  // A stream-ordered allocation is too quick to bear the question often, unless memory is short.
  bytes_since_adapting_ += bytes;
  if (bytes_since_adapting_ >= std::max(adapting_interval, last_available_ / 4)) adapt_idle_limit(bytes);
}

void* Cache::allocate(const pool::Stream& stream, const char* /*label*/, std::size_t bytes) {
  static_cast<const Attempt&>(stream).reached_allocator = true;
  // Small misses count for more, so that a limit which was set while memory was short soon rises again.
  bytes_since_adapting_ += std::max(bytes, mebibyte);
  if (bytes_since_adapting_ >= adapting_interval) adapt_idle_limit(bytes);
  void* memory = nullptr;
  if (allocate_block(&memory, bytes) != 0) return nullptr;
  blocks_.abandon(memory);  // a loan of this address was freed by a route that is not intercepted
  table_.add(memory, {space_, kind_, bytes, this, bytes});
  return memory;
}

void Cache::deallocate(const char* /*label*/, void* memory, std::size_t /*bytes*/) {
  table_.remove(memory);
  free_block(memory);
}

}  // namespace stiva::autopool
