// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>

#include "pool/observers.hpp"
#include "pool/shard.hpp"
#include "pool/upstream.hpp"

namespace stiva::pool {

/// No sum of sizes overflows below this, and no machine has as much.
inline constexpr std::size_t largest_request = std::size_t{1} << 56;

void throw_if_capturing(const Stream& stream, std::string_view label);

/// What a pool holds in one memory space on one device. Thread-safe: a shard's mutex guards its arenas, and
/// is let go for anything that can block. space_pool_blocks.cpp gets and returns the blocks.
class SpacePool {
 public:
  SpacePool(MemoryResource& memory, int device_number, const PoolOptions& options, std::size_t limit,
            SpacePool* older);

  // The warm path of scratch, which touches only one shard. These two return null if take() is needed.

  /// A new chunk in the calling thread's arena.
  void* try_take(Borrower& borrower, const Label& label, std::size_t bytes) {
    Shard* const shard = shards.find_mine();
    if (shard == nullptr || bytes > largest_request || !is_plain_ || !borrower.others_.empty())
      return nullptr;
    const std::lock_guard lock(shard->mutex);
    Arena* const arena = shard->find(key_of(borrower.id()));
    if (arena == nullptr || !arena->pending.empty()) return nullptr;
    Chunk* const loan = arena->push(round_up(bytes, granule_), borrower.number_);
    if (loan == nullptr) return nullptr;
    arena->open_stack(*loan);
    borrower.stack_resource_ = loan->room > 0 ? &resource : nullptr;
    return record(borrower, *arena, *loan, loan->begin, bytes, label);
  }
  /// One more View on top of such a chunk. It makes no call, not even to wait for the mutex.
  static void* try_stack(Arena& arena, Chunk& top, std::size_t granule, std::string_view label,
                         std::size_t bytes) {
    Shard& shard = arena.shard;
    const std::size_t last_byte = (bytes - 1) | (granule - 1);  // beyond any room, if there are no bytes
    if ((last_byte < top.largest_small) != top.is_small) return nullptr;
    if (label.size() > StoredLabel::short_size || !shard.mutex.try_lock()) return nullptr;
    const std::lock_guard lock(shard.mutex, std::adopt_lock);
    Chunk* const view = shard.chunks.spare;
    if (view == nullptr || last_byte >= top.room) return nullptr;
    view->label.assign_short(label);
    std::byte* const data = view->data = top.end;
    arena.extend(top, last_byte + 1);
    shard.chunks.spare = view->next;
    view->next = std::exchange(top.stacked, view);
    shard.count_loan(*view, bytes);
    return data;
  }

  void* take(Borrower& borrower, const Request& request);

  /// Ends the borrower's newest loan, which is of this space, and those next to it in the same arena.
  void release(Borrower& borrower) noexcept {
    if (borrower.loans_->block == nullptr) return release_unpooled(borrower);
    if ((!is_plain_ || !is_ordered_by_stream(borrower)) && prepare_release(borrower))
      return end_loans<true>(borrower);
    end_loans<false>(borrower);
  }

  /// Ends a buffer's loan and starts one of another size in the same chunk.
  void resize(Chunk& loan, const Stream& stream, std::size_t bytes);
  std::size_t capacity_of(const Chunk& loan) const {
    return static_cast<std::size_t>(loan.end - loan.data) - observers_.guard(loan.allocator);
  }

  void reserve(const Stream& stream, std::size_t bytes);
  void set_limit(std::size_t bytes);
  /// Frees the idle blocks of one stream, or of all. A trim also forgets the peaks that they were for.
  void free_idle_blocks(std::optional<StreamId> stream = std::nullopt, bool is_trim = false);
  Usage usage() { return upstream.with_blocks(shards.usage()); }

  MemoryResource& resource;
  const int device;
  SpacePool* const next;  ///< of the same pool

 private:
  /// Lets go of a shard's mutex for a scope.
  struct Unlocked {
    explicit Unlocked(Shard& locked) : shard(locked) { shard.mutex.unlock(); }
    Unlocked(const Unlocked&) = delete;
    ~Unlocked() { shard.mutex.lock(); }
    Shard& shard;
  };

  StreamId key_of(StreamId stream) const { return options_.borrowers_wait ? synchronous : stream; }
  static void* record(Borrower& borrower, Arena& arena, Chunk& loan, std::byte* data, std::size_t bytes,
                      const Label& label) {
    borrower.arena_ = &arena;
    loan.next = std::exchange(borrower.loans_, &loan);
    loan.data = data;
    arena.shard.count_loan(loan, bytes);
    loan.label.assign(label.text);
    return data;
  }
  bool is_ordered_by_stream(const Borrower& borrower) const {
    return borrower.others_.empty() && (key_of(borrower.id()) == synchronous || resource.is_stream_ordered());
  }
  static bool is_pooled_in(const Chunk* loan, const Arena& arena) {
    return loan != nullptr && loan->arena == &arena && loan->block != nullptr;
  }
  template <bool ArePending>
  void end_loans(Borrower& borrower) noexcept {
    Chunk* loan = borrower.loans_;
    Arena& arena = *borrower.arena_;
    Shard& shard = arena.shard;
    const ShardLock lock = shards.lock_for_release(shard);
    bool is_out_of_order = false;
    Chunk* spare = shard.chunks.spare;  // in a register
    do {
      Chunk& ended = *std::exchange(loan, loan->next);
      if (ended.newer != &arena.scratch.head) is_out_of_order |= !ended.is_buffer;
      shard.count_release(ended);
      for (Chunk* view = std::exchange(ended.stacked, nullptr); view != nullptr;) {
        shard.count_release(*view);
        Chunk& counted = *std::exchange(view, view->next);
        counted.next = std::exchange(spare, &counted);
      }
      arena.take_back(ended);
      if constexpr (ArePending) {
        arena.add_pending(ended);
      } else {
        arena.free(ended);
        ended.next = std::exchange(spare, &ended);
      }
    } while (is_pooled_in(loan, arena));
    shard.chunks.spare = spare;
    if (is_out_of_order) ++shard.out_of_order_releases;
    borrower.loans_ = loan;
  }
  [[gnu::noinline]] bool prepare_release(const Borrower& borrower);
  [[gnu::noinline]] void release_unpooled(Borrower& borrower);

  // The caller of these holds the shard's mutex, and they may let go of it for a while.
  Chunk& wait_or_grow(Arena& arena, const Stream& stream, const Request& request, std::size_t span,
                      std::uint64_t lock);
  Chunk& take_unpooled(Arena& arena, const Stream& stream, const Request& request, std::size_t size,
                       Allocator allocator);
  [[noreturn]] void throw_out_of_memory(Shard& shard, const Request& request, bool is_over_limit);
  void free_ready(Arena& arena, const Stream* stream);
  void wait_for_oldest(Arena& arena, const Stream& stream);
  void free_finished(Arena& arena, Chunk* chunks, const Stream* stream);
  ArenaPtr find_or_add_arena(Shard& shard, StreamId stream);
  Upstream::Allocation grow(Arena& arena, const Stream& stream, const Request& request, std::size_t span);
  Upstream::Allocation add_block(Arena& arena, const Stream& stream, const Request& request,
                                 Arena::Growth growth);
  bool adopt_block(Arena& arena, std::size_t span);
  void empty_arena(Arena& arena);

  PendingWork pending_work_of(const Borrower& borrower) const;
  void free_blocks(const Blocks& blocks);

  const PoolOptions& options_;
  const std::size_t granule_ = resource.alignment();
  Observers observers_;
  const bool is_plain_ = !observers_.any() && options_.allocator == Allocator::Caching;
  std::atomic<std::size_t> first_reserve_;  // STIVA_RESERVE, until an arena has used it

 public:
  ShardTable shards;
  Upstream upstream;
};

}  // namespace stiva::pool
