// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <optional>

#include "autopool/cache.hpp"
#include "autopool/call.hpp"

namespace stiva::autopool {

/// Caches and watches the program's large host allocations. Thread-safe. malloc.cpp holds the entry points.
class Host {
 public:
  /// Of every cached block. Requests for more are passed through.
  static constexpr std::size_t alignment = 128;

  static AddressFilter filter;
  /// Null until start(), and for good if the program's malloc is not this library's.
  static Host* instance() { return instance_.load(std::memory_order_acquire); }
  /// Says why, if it should cache and cannot.
  static void start();

  explicit Host(bool caches);

  /// Null if there is no cache or no memory.
  void* take(Call& call, std::size_t bytes);
  /// Tells the profiler of an allocation that the cache had no part in.
  void watch(Call& call, void* memory, std::size_t bytes);
  void free(Call& call, void* memory);
  /// Makes the memory the next allocator's alone. Returns what was known of it.
  std::optional<Allocation> disown(void* memory);
  void restore(void* memory, const Allocation& allocation);

  /// After an allocation has failed. True if another try is worthwhile.
  bool make_room();
  /// Frees the idle blocks if the process has grown by other means, which never fail where Linux overcommits.
  void give_way_to_growth();

  Cache* cache() { return cache_ ? &*cache_ : nullptr; }

 private:
  class HostCache final : public Cache {
   public:
    explicit HostCache(AllocationTable& table) : Cache("Host", MemoryKind::Host, Host::alignment, table) {}

   private:
    int allocate_block(void** memory, std::size_t bytes) override;
    void free_block(void* memory) override;
    std::size_t available_bytes() override;
  };

  std::optional<Allocation> end(void* memory);
  static void before_fork();
  static void after_fork();

  static std::atomic<Host*> instance_;
  AllocationTable table_{&filter};
  std::optional<HostCache> cache_;
  std::atomic<std::size_t> resident_at_last_trim_ = 0;
};

}  // namespace stiva::autopool
