// SPDX-License-Identifier: Apache-2.0
// Growing, settling and trimming: the only code that allocates blocks, frees them or waits for all streams.
#include <algorithm>
#include <cstdio>

#include <stiva/detail/support/text.hpp>

#include "pool/lender.hpp"
#include "pool/space_pool.hpp"

namespace stiva::pool {
namespace {

/// The share that a block gets on top, so that slow growth costs few allocations.
constexpr std::size_t headroom_divisor = 8;

std::size_t size_of(const Blocks& blocks) {
  std::size_t bytes = 0;
  for (const auto& block : blocks) bytes += block->size;
  return bytes;
}

std::string exactly(std::size_t bytes) {
  return std::to_string(bytes) + " bytes" + (bytes < 1024 ? "" : " (" + detail::format_size(bytes) + ")");
}

}  // namespace

Arena& SpacePool::add_arena(Lock& lock, const Arena::Key& key) {
  Arena& arena = arenas_.add(key, pieces_);
  if (arena.is_stack()) arena.promised = std::exchange(first_reserve_, 0);
  const Visit visit(arena);
  while (Arena* surplus = arenas_.choose_surplus(key.kind)) empty_arenas(lock, {surplus});
  return arena;
}

void SpacePool::grow(Lock& lock, Arena& arena, const Stream& stream, const Request& request,
                     std::size_t needed, std::uint32_t thread) {
  needed += alignment_slack_;
  const bool starts_afresh = arena.is_stack() && arena.lent().empty();
  const std::size_t peak = starts_afresh ? std::max(needed, arena.high_water() + alignment_slack_) : needed;
  const std::size_t least = starts_afresh ? std::max(peak, arena.promised) : peak;

  Blocks outgrown;
  if (arena.should_settle()) {
    auto keeper = arena.remove_empty_block(least, least + least / 4 + options_.smallest_block);
    arena.remove_empty_blocks(outgrown);
    if (keeper) {
      arena.add(std::move(keeper));
      return free_blocks(lock, outgrown);
    }
  } else {
    if (adopt(lock, arena, least, thread)) return;
    arena.remove_empty_blocks(outgrown);
  }

  // A block that replaces several holds all that they did; otherwise two phases could evict each other for
  // ever.
  const std::size_t fitting = starts_afresh ? least : std::max(least, size_of(outgrown));
  const std::size_t with_headroom = outgrown.empty() ? peak : peak + peak / headroom_divisor;
  const std::size_t roomy =
      std::max({fitting, with_headroom, arena.capacity() / headroom_divisor, options_.smallest_block});
  free_blocks(lock, outgrown);
  add_block(lock, arena, stream, request, {needed, fitting, roomy});
  arena.promised = std::min(arena.promised, arena.capacity());
}

// Takes an empty block from an arena that can spare it without any wait.
bool SpacePool::adopt(Lock& lock, Arena& arena, std::size_t bytes, std::uint32_t thread) {
  std::vector<Arena*> donors;
  for (const auto& other : arenas_) {
    // A block that the host can touch is empty only once its pieces have drained, so any stream may have it.
    const bool is_safe = other->key.stream == arena.key.stream || resource_.is_host_accessible();
    const bool can_spare = !other->is_stack() || (other->key.thread == thread && other->promised == 0 &&
                                                  other->key.stream == arena.key.stream);
    if (other.get() != &arena && is_safe && can_spare) donors.push_back(other.get());
  }
  const std::deque<Visit> visits = visit_all(donors);
  for (Arena* donor : donors) {
    if (resource_.is_host_accessible()) drain_ready(lock, *donor, nullptr);
    if (auto block = donor->remove_empty_block(bytes, std::max(bytes + bytes / 4, options_.smallest_block))) {
      arena.add(std::move(block));
      return true;
    }
  }
  return false;
}

std::deque<SpacePool::Visit> SpacePool::visit_all(const std::vector<Arena*>& arenas) {
  std::deque<Visit> visits;
  for (Arena* arena : arenas) visits.emplace_back(*arena);
  return visits;
}

void SpacePool::add_block(Lock& lock, Arena& arena, const Stream& stream, const Request& request,
                          BlockSizes sizes) {
  auto block = std::make_unique<Block>();
  std::tie(block->allocation, block->size) = allocate(lock, stream, request, sizes, Allocator::Caching);
  block->begin = std::min(align_up(block->allocation, resource_.alignment()), block->end());
  block->tail = block->begin;
  if (block->begin != block->allocation) alignment_slack_ = resource_.alignment();
  {
    const Unlocked unlocked(lock);
    const MemoryRange zeros{.begin = block->allocation, .bytes = block->size, .is_written = true};
    if (options_.zeroes_blocks) resource_.patterns().check_and_fill(&stream, {&zeros, 1});
    observers_.block_added(*block);
  }
  arena.add(std::move(block));
}

std::pair<std::byte*, std::size_t> SpacePool::allocate(Lock& lock, const Stream& stream,
                                                       const Request& request, BlockSizes sizes,
                                                       Allocator allocator) {
  if (sizes.needed > limit_) throw_out_of_memory(request, true);
  bool is_trimmed = false;
  for (int failures = 0;;) {
    const std::size_t available = limit_ - std::min(limit_, ledger_.usage.reserved);
    if (available < sizes.fitting && !is_trimmed) {
      const Unlocked unlocked(lock);
      trim();
      is_trimmed = true;
      continue;
    }
    if (available < sizes.needed) throw_out_of_memory(request, true);

    // Close to the limit, headroom would take what another stream or a buffer needs.
    std::size_t size = std::min(sizes.fitting, available);
    size += std::min(sizes.roomy - sizes.fitting, (available - size) / headroom_divisor);
    ledger_.usage.reserved += size;
    void* memory = nullptr;
    {
      const Unlocked unlocked(lock);
      memory = allocator == Allocator::Async ? resource_.allocate_async(stream, size)
                                             : resource_.allocate(stream, options_.block_label, size);
      if (memory != nullptr && allocator != Allocator::Async) trace("allocated", size, request.label.text);
    }
    if (memory != nullptr) {
      if (allocator != Allocator::Async) ++ledger_.usage.upstream_allocations;
      return {static_cast<std::byte*>(memory), size};
    }

    ledger_.usage.reserved -= size;
    if (++failures == 1) {
      const Unlocked unlocked(lock);
      Lender::trim_all(resource_);
      is_trimmed = true;
    } else if (size == sizes.needed) {
      throw_out_of_memory(request, false);
    } else {
      // First do without the headroom, then shrink towards the request.
      if (size <= sizes.fitting) sizes.fitting = std::max(sizes.needed, size / 2 + size / 4);
      sizes.roomy = sizes.fitting;
    }
  }
}

void SpacePool::free_blocks(Lock& lock, const Blocks& blocks) {
  if (blocks.empty()) return;
  {
    const Unlocked unlocked(lock);
    resource_.wait_for_all_streams();
    for (const auto& block : blocks) {
      observers_.block_removed(*block);
      trace("freed", block->size, {});
      resource_.deallocate(options_.block_label, block->allocation, block->size);
    }
  }
  ledger_.usage.reserved -= size_of(blocks);
}

void SpacePool::empty_arenas(Lock& lock, const std::vector<Arena*>& arenas) {
  Blocks blocks;
  {
    const std::deque<Visit> visits = visit_all(arenas);
    Piece* draining = nullptr;
    for (Arena* arena : arenas)
      while (!arena->draining().empty()) arena->stop_draining_oldest(draining);
    if (draining != nullptr) {
      const Unlocked unlocked(lock);
      resource_.wait_for_all_streams();
    }
    free_drained(lock, draining, nullptr);
    for (Arena* arena : arenas) {
      arena->remove_empty_blocks(blocks);
      if (arena->is_stack()) past_high_water_ = std::max(past_high_water_, arena->high_water());
    }
  }
  arenas_.remove_unused();
  free_blocks(lock, blocks);
}

void SpacePool::trim(std::optional<StreamId> stream) {
  Lock lock(mutex_);
  std::vector<Arena*> chosen;
  for (const auto& arena : arenas_)
    if (!stream || arena->key.stream == key_of(*stream)) chosen.push_back(arena.get());
  empty_arenas(lock, chosen);
}

void SpacePool::reserve(const Stream& stream, std::uint32_t thread, std::size_t bytes) {
  const Request request{"stiva::reserve", bytes};
  if (stream.is_capturing()) throw_capturing(request.label.text);
  const Arena::Key key{stream.id(), thread, Arena::Kind::Stack};
  Lock lock(mutex_);
  if (bytes > std::min(limit_, largest_request)) throw_out_of_memory(request, bytes > limit_);
  if (bytes == 0 || options_.allocator == Allocator::Direct) return;
  if (options_.allocator == Allocator::Async && resource_.has_async_pool()) return;

  Arena* const found = arenas_.find(key);
  Arena& arena = found != nullptr ? *found : add_arena(lock, key);
  const Visit visit(arena);
  while (!arena.draining().empty()) drain_oldest(lock, arena, stream);
  // Callers add up their Views' sizes, and know nothing of the padding between them.
  const std::size_t padded = bytes + options_.smallest_block / 16;
  const std::size_t promised = std::exchange(arena.promised, std::max(arena.promised, padded));
  try {
    if (arena.should_settle() || !arena.has_tail_for(padded))
      grow(lock, arena, stream, request, arena.lent().empty() ? bytes : padded, thread);
  } catch (...) {
    arena.promised = promised;
    throw;
  }
}

void SpacePool::set_limit(std::size_t bytes) {
  Lock lock(mutex_);
  limit_ = bytes;
  if (ledger_.usage.reserved <= bytes) return;
  lock.unlock();
  trim();
}

void SpacePool::trace(const char* verb, std::size_t bytes, std::string_view label) const {
  if (!options_.trace) return;
  const std::string cause = label.empty() ? "" : " for " + detail::quote(label);
  std::fprintf(stderr, "stiva: %s %s of %s memory%s\n", verb, exactly(bytes).c_str(),
               resource_.name().c_str(), cause.c_str());
}

void SpacePool::throw_out_of_memory(const Request& request, bool is_limit) const {
  const Usage& usage = ledger_.usage;
  throw OutOfMemory("stiva: cannot lend " + exactly(request.bytes) + " of " + resource_.name() +
                    " memory for " + detail::quote(request.label.text) + ": " +
                    (is_limit ? "the limit is " + exactly(limit_) : "the memory space has run out") + "; " +
                    detail::format_size(usage.in_use) + " in use, " + detail::format_size(usage.reserved) +
                    " reserved");
}

}  // namespace stiva::pool
