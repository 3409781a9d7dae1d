// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "autopool/address_filter.hpp"
#include "autopool/watch_hook.hpp"

namespace stiva::autopool {

class Cache;

struct Allocation {
  const char* space;
  MemoryKind kind;
  std::size_t bytes;           ///< as requested
  Cache* cache = nullptr;      ///< null if it is only watched
  std::size_t block_size = 0;  ///< if it is cached
  bool is_freed = false;       ///< and so idle in the cache

  CallEvent allocation_event(const void* address, bool is_cached) const {
    return {nullptr, space, address, bytes, 0, 0, kind, false, address != nullptr, is_cached};
  }
  CallEvent free_event(const void* address, bool succeeded, bool is_cached) const {
    return {nullptr, space, address, bytes, 0, 0, kind, true, succeeded, is_cached};
  }
};

/// What is known of each address that is cached or watched. Thread-safe.
class AllocationTable {
 public:
  /// Keeps the filter, if any, up to date.
  explicit AllocationTable(AddressFilter* filter = nullptr) : filter_(filter) {}

  void add(const void* address, const Allocation& allocation);
  void remove(const void* address);
  void remove_all_of(const Cache& cache);

  /// A cache lends its block to the program.
  void start_loan(const void* address, std::size_t bytes);
  /// The program frees the address. Returns its entry as it was; a cache's block keeps one.
  std::optional<Allocation> end(const void* address);

  /// To hold around fork().
  std::mutex& mutex() { return mutex_; }

 private:
  using Entries = std::unordered_map<const void*, Allocation>;
  Entries::iterator erase(Entries::iterator entry);

  AddressFilter* filter_;
  std::mutex mutex_;
  Entries entries_;
};

}  // namespace stiva::autopool
