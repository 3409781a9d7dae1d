// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <unordered_map>

namespace stiva::autopool {

/// Keeps whole blocks of one allocator for reuse, and frees the oldest idle ones first. It knows nothing of
/// streams, so a caller waits for the work on a block before releasing it. Thread-safe. It unlocks its mutex
/// to call the allocator.
class BlockCache {
 public:
  struct Loan {
    void* memory = nullptr;  ///< null if the allocator has failed, even with no block idle
    bool is_hit = false;
  };

  struct Figures {
    std::size_t allocations = 0;
    std::size_t hits = 0;
    std::size_t in_use = 0;  ///< bytes, as requested
    std::size_t idle = 0;
    std::size_t held = 0;  ///< in all blocks
    std::size_t most_in_use = 0;
    std::size_t most_held = 0;
  };

  /// Larger requests are left to the allocator, which refuses them.
  static constexpr std::size_t largest_request = SIZE_MAX / 8;
  /// What the cache may hold beyond 1.5 times its peak. The manual says 64 MiB, which also covers this
  /// library and the allocator's rounding.
  static constexpr std::size_t slack = std::size_t{48} << 20;
  /// By how much all blocks in use may together exceed their requests. No trim can free that.
  static constexpr std::size_t most_padding = std::size_t{64} << 20;

  explicit BlockCache(std::size_t idle_setting) : idle_setting_(idle_setting), idle_limit_(idle_setting) {}
  BlockCache(const BlockCache&) = delete;

  /// The smallest idle block that is at most a quarter larger, or else one of exactly `bytes`. If blocks can
  /// grow, that one is made from the next smaller idle block, of at least half the size.
  Loan take(std::size_t bytes);
  /// Afterwards at most `most_unused` bytes are idle or padding. False if this cache has not lent `memory`.
  bool release(void* memory, std::size_t most_unused = SIZE_MAX);
  /// Forgets a block without freeing it.
  void abandon(void* memory);
  void abandon_all();
  /// Frees the idle blocks. Returns their bytes.
  std::size_t trim();
  /// The last call in a forked child: frees the idle blocks, unless another thread held the mutex at the
  /// fork. It does not use malloc, which may still be locked.
  void close_inherited();
  /// The program is about to take this much of the same memory, but not from the cache.
  void expect_allocation(std::size_t bytes);

  bool is_idle(void* memory);
  Figures figures();

 protected:
  ~BlockCache() = default;

 private:
  /// Null if it fails.
  virtual void* allocate_block(std::size_t bytes) = 0;
  virtual void free_block(void* memory, std::size_t bytes) = 0;
  virtual bool can_grow_blocks() const { return false; }
  /// As realloc: the block may move, and stays as it was if the result is null.
  virtual void* grow_block(void* /*memory*/, std::size_t /*old_bytes*/, std::size_t /*bytes*/) {
    return nullptr;
  }
  /// What the allocator could still give, to this process or another.
  virtual std::size_t available_bytes() = 0;
  /// How much may be idle, of the `spare` bytes that would be free without the cache. Other processes, and
  /// allocations that are not intercepted, cannot make the cache give anything back.
  virtual std::size_t idle_share(std::size_t spare) const = 0;

  using Lock = std::unique_lock<std::mutex>;
  struct Block;
  using Position = std::list<Block>::iterator;
  using BySize = std::multimap<std::size_t, Position>;
  struct Block {
    void* memory;
    std::size_t size;
    std::size_t in_use = 0;      ///< 0 while it is idle
    BySize::iterator by_size{};  ///< while it is idle
  };

  void* grow_idle_block(std::size_t bytes);
  void* add_block(void* memory, std::size_t bytes);
  void* lend(Position block, std::size_t bytes);
  Block remove(Position block);
  void free(Lock& lock, Position block);
  std::size_t evict(Lock& lock, std::size_t most_idle);
  void adapt_idle_limit(std::size_t coming_bytes);
  std::size_t padding() const { return figures_.held - figures_.idle - figures_.in_use; }

  /// Asking how much memory is left costs system calls, so it is done once for this many new bytes.
  static constexpr std::size_t adapting_interval = std::size_t{32} << 20;

  std::mutex mutex_;
  std::size_t idle_setting_;
  std::size_t idle_limit_;
  Figures figures_;
  std::list<Block> lent_;
  std::list<Block> idle_;  // oldest first
  BySize idle_by_size_;    // then newest first
  std::unordered_map<void*, Position> by_address_;
  std::atomic<std::size_t> bytes_since_adapting_ = adapting_interval;
  std::atomic<std::size_t> last_available_ = 0;
};

}  // namespace stiva::autopool
