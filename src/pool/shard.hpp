// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <mutex>

#include "pool/arena.hpp"
#include "pool/per_thread.hpp"
#include "support/spin_mutex.hpp"

namespace stiva::pool {

using ShardLock = std::unique_lock<detail::SpinMutex>;
/// A call that lets go of the shard's mutex holds a copy, which keeps the arena in its shard.
using ArenaPtr = std::shared_ptr<Arena>;

/// One thread's arenas and figures in a memory space. Other threads take its mutex only to give back one of
/// its loans, to trim, to grow or to count.
struct alignas(128) Shard {
  static constexpr std::size_t first_idle_bound = 16, largest_idle_bound = 256;

  Shard(SpacePool& owner, std::atomic<bool>& flag, std::size_t block_size)
      : space(owner), needs_recount(flag), smallest_block(block_size) {}

  Arena* find(StreamId stream) {
    return recent != nullptr && recent->stream == stream ? recent : search(stream);
  }
  [[gnu::noinline]] Arena* search(StreamId stream);
  /// Nothing says when a stream is gone, so the idle arenas are bounded in number. An evicted one that is
  /// wanted again raises the bound, so that a program with many streams still gets warm.
  ArenaPtr add_arena(StreamId stream, const std::atomic<std::size_t>& ceiling);
  /// The idle arena that was used longest ago, if there are too many. The caller empties it.
  ArenaPtr evict();
  void remove_unused_arenas();

  /// A new peak costs no snapshot: peaks are numbered, and the loans that were live at the last one are those
  /// taken before it, whether still lent or noted here on release.
  bool was_live_at_peak(const Chunk& loan) const { return loan.peaks_before < peaks && loan.bytes > 0; }
  void count_loan(Chunk& loan, std::size_t bytes) noexcept {
    loan.bytes = bytes;
    loan.peaks_before = peaks;
    in_use += bytes;
    if (in_use > quota) [[unlikely]]
      needs_recount = true;
  }
  void count_release(const Chunk& loan) noexcept {
    in_use -= loan.bytes;
    if (was_live_at_peak(loan)) note_release(loan);
  }
  [[gnu::cold, gnu::noinline]] void note_release(const Chunk& loan);

  detail::SpinMutex mutex;
  SpacePool& space;
  std::atomic<bool>& needs_recount;  ///< see ShardTable
  Arena* recent = nullptr;
  std::size_t in_use = 0, quota = 0, out_of_order_releases = 0;
  std::uint64_t peaks = 0;
  ChunkStore chunks;

  const std::size_t smallest_block;
  std::vector<ArenaPtr> arenas;
  std::uint64_t searches = 0;
  std::size_t idle_bound = first_idle_bound;
  std::deque<StreamId> evicted;
  std::size_t scratch_peak = 0;                               ///< of arenas before they were trimmed
  std::vector<std::pair<StoredLabel, std::size_t>> released;  ///< since the peak: the first released_count
  std::size_t released_count = 0;
};

/// The shards of a memory space, and their exact peak. The peak is split into quotas, so a shard within its
/// own cannot cause a new one, and writes nothing that is shared. One that passes its quota asks for a
/// recount, which the next release on any thread does first: until then the total can only rise. Thread-safe.
class ShardTable {
 public:
  Shard* find_mine() const { return by_thread_.find(); }
  Shard& mine(SpacePool& space, std::size_t smallest_block) {
    Shard* const found = find_mine();
    return found != nullptr ? *found : add_mine(space, smallest_block);
  }
  std::vector<Shard*> all();

  /// Shard::count_release needs this lock.
  ShardLock lock_for_release(Shard& shard) noexcept {
    shard.mutex.lock();
    if (needs_recount_) [[unlikely]]
      recount_before_release(shard);
    return {shard.mutex, std::adopt_lock};
  }

  // The caller of these holds no shard's mutex.

  void reset_peak();
  /// Without the figures about blocks.
  Usage usage();
  /// Fills in all that the shards know, as of one moment.
  void report(PeakReport& report);
  std::string label_of_loan_at(const void* address);

 private:
  class Recount;
  Shard& add_mine(SpacePool& space, std::size_t smallest_block);
  [[gnu::cold, gnu::noinline]] void recount_before_release(Shard& shard) noexcept;

  PerThread<Shard> by_thread_;
  alignas(128) std::atomic<bool> needs_recount_ = false;
  alignas(128) detail::SpinMutex mutex_;  // taken first; only its holder may lock several shards
  std::vector<Shard*> all_;
  std::size_t peak_ = 0;
};

}  // namespace stiva::pool
