// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <mutex>
#include <optional>

#include "pool/arena_table.hpp"
#include "pool/ledger.hpp"
#include "pool/observers.hpp"
#include "pool/spin_mutex.hpp"

namespace stiva::pool {

/// No sum of sizes overflows below this, and no machine has as much.
inline constexpr std::size_t largest_request = std::size_t{1} << 56;

[[noreturn]] void throw_capturing(std::string_view label);

/// What a lender holds in one memory space on one device. Thread-safe: one mutex guards the bookkeeping, and
/// is let go for anything that can block. space_pool.cpp lends and takes back; space_pool_draining.cpp waits
/// for released memory; space_pool_blocks.cpp gets and returns blocks.
class SpacePool {
 public:
  SpacePool(MemoryResource& resource, int device, const LenderOptions& options, std::size_t limit);

  // The warm path, which moves a block's tail and no more. Null if there is more to do.
  Piece* take_from_top(StreamId stream, std::uint32_t thread, const Request& request) {
    if (!is_plain(request)) return nullptr;
    const std::lock_guard guard(mutex_);
    Arena* const arena = arenas_.find(key_of(stream, thread, request));
    return arena != nullptr ? lend_from_top(*arena, request) : nullptr;
  }
  /// From the arena of a loan that the borrower holds, which needs no search.
  Piece* take_above(const Piece& held, const Request& request) {
    if (!is_plain(request)) return nullptr;
    const std::lock_guard guard(mutex_);
    return lend_from_top(*held.arena, request);
  }

  [[gnu::noinline]] Piece& take(const Borrower& borrower, std::uint32_t thread, const Request& request);

  /// Removes the borrower's newest loan, which is of this space, and the others that it can do at once.
  void release(Borrower& borrower) noexcept {
    const bool is_ordered_by_stream =
        borrower.others_ == nullptr &&
        (!resource_.is_host_accessible() || key_of(borrower.stream_id_) == synchronous);
    Piece* loan = borrower.loans_;
    if (!is_plain_ || !is_ordered_by_stream || loan->block == nullptr) return release_slowly(borrower);
    const std::lock_guard guard(mutex_);
    bool is_out_of_order = false;
    do {
      is_out_of_order |= is_below_another(*loan);
      ledger_.released(*loan);
      Arena& arena = *loan->arena;
      arena.take_back(*loan);
      arena.free(*std::exchange(loan, loan->next));
    } while (loan != nullptr && loan->home == this && loan->block != nullptr);
    ledger_.usage.out_of_order_releases += is_out_of_order ? 1 : 0;
    borrower.loans_ = loan;
  }

  /// Ends a buffer's loan and starts one of another size in the same piece.
  void resize(Piece& loan, const Stream& stream, std::size_t bytes);
  std::size_t capacity_of(const Piece& loan) const;

  void reserve(const Stream& stream, std::uint32_t thread, std::size_t bytes);
  void set_limit(std::size_t bytes);
  /// Frees the idle blocks of one stream, or of all.
  void trim(std::optional<StreamId> stream = std::nullopt);

  Usage usage();
  void reset_peak();
  PeakReport report();
  std::string label_of_loan_at(const void* address);

  MemoryResource& resource() const { return resource_; }
  int device() const { return device_; }

 private:
  using Lock = std::unique_lock<SpinMutex>;
  class Unlocked;
  class Visit;

  /// The sizes that a new block could have.
  struct BlockSizes {
    std::size_t needed;   ///< by the request at hand
    std::size_t fitting;  ///< for the workload not to grow the arena again
    std::size_t roomy;    ///< for a workload that grows slowly too
  };

  StreamId key_of(StreamId stream) const { return options_.borrowers_wait ? synchronous : stream; }
  Footprint footprint_of(const Request& request, Allocator allocator) const;
  Arena::Key key_of(StreamId stream, std::uint32_t thread, const Request& request) const {
    if (!request.is_buffer) return {key_of(stream), thread, Arena::Kind::Stack};
    const bool is_small = request.bytes < options_.smallest_block / 4;
    return {key_of(stream), 0, is_small ? Arena::Kind::SmallBuffers : Arena::Kind::LargeBuffers};
  }
  static bool is_below_another(const Piece& loan) { return loan.newer != nullptr && !loan.is_buffer; }

  bool is_plain(const Request& request) const {
    return is_plain_ && request.alignment <= granule_ && request.bytes - 1 < largest_request &&
           (request.allocator == Allocator::Default || request.allocator == Allocator::Caching);
  }
  Piece* lend_from_top(Arena& arena, const Request& request) {
    Piece* const piece = arena.lend_from_top(round_up(request.bytes, granule_));
    if (piece != nullptr) record(*piece, request, Allocator::Caching);
    return piece;
  }

  void record(Piece& piece, const Request& request, Allocator allocator) {
    piece.home = this;
    piece.bytes = request.bytes;
    piece.file = request.label.file;
    piece.line = request.label.line;
    piece.allocator = allocator;
    piece.is_buffer = request.is_buffer;
    piece.is_floating = request.is_floating;
    ledger_.lent(piece);
    piece.label.assign(request.label.text);
  }

  Piece& lend(Lock& lock, const Arena::Key& key, const Stream& stream, const Request& request,
              std::uint32_t thread);
  Piece& allocate_loan(Lock& lock, const Stream& stream, const Request& request, Allocator allocator);
  void deallocate(Piece& loan, const Stream& stream);
  [[gnu::noinline]] void release_slowly(Borrower& borrower);

  PendingWork pending_work_of(const Borrower& borrower) const;
  void drain_ready(Lock& lock, Arena& arena, const Stream* stream);
  void drain_oldest(Lock& lock, Arena& arena, const Stream& stream);
  bool should_wait(Arena& arena, std::size_t needed) const;
  void free_drained(Lock& lock, Piece* pieces, const Stream* stream);

  Arena& add_arena(Lock& lock, const Arena::Key& key);
  void grow(Lock& lock, Arena& arena, const Stream& stream, const Request& request, std::size_t needed,
            std::uint32_t thread);
  bool adopt(Lock& lock, Arena& arena, std::size_t bytes, std::uint32_t thread);
  static std::deque<Visit> visit_all(const std::vector<Arena*>& arenas);
  void add_block(Lock& lock, Arena& arena, const Stream& stream, const Request& request, BlockSizes sizes);
  std::pair<std::byte*, std::size_t> allocate(Lock& lock, const Stream& stream, const Request& request,
                                              BlockSizes sizes, Allocator allocator);
  void empty_arenas(Lock& lock, const std::vector<Arena*>& arenas);
  void free_blocks(Lock& lock, const Blocks& blocks);
  void trace(const char* verb, std::size_t bytes, std::string_view label) const;
  [[noreturn]] void throw_out_of_memory(const Request& request, bool is_limit) const;

  MemoryResource& resource_;
  const std::size_t granule_ = resource_.alignment();
  const int device_;
  const LenderOptions& options_;
  Observers observers_;
  const bool is_plain_;  // nobody watches, and loans are pooled by default

  SpinMutex mutex_;
  Ledger ledger_;
  ArenaTable arenas_;
  PieceStore pieces_;
  PieceList unpooled_;  // loans with an allocation of their own
  std::size_t limit_;
  std::size_t first_reserve_;
  std::size_t alignment_slack_ = 0;  // for a resource that aligns less than its loans need
  std::size_t past_high_water_ = 0;  // of stacks that were given up
};

/// Lets go of the mutex for a scope.
class SpacePool::Unlocked {
 public:
  explicit Unlocked(Lock& lock) : lock_(lock) { lock_.unlock(); }
  Unlocked(const Unlocked&) = delete;
  ~Unlocked() { lock_.lock(); }

 private:
  Lock& lock_;
};

/// Keeps an arena in the table while the mutex is let go.
class SpacePool::Visit {
 public:
  explicit Visit(Arena& arena) : arena_(arena) { ++arena_.visitors; }
  Visit(const Visit&) = delete;
  ~Visit() { --arena_.visitors; }

 private:
  Arena& arena_;
};

}  // namespace stiva::pool
