// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <mutex>

#include "pool/arena.hpp"
#include "pool/pool_options.hpp"

namespace stiva::pool {

/// What one SpacePool holds of its memory resource, and the limit on that. Thread-safe.
class Upstream {
 public:
  /// How to get idle memory back.
  struct Reclaim {
    std::function<void()> own;        ///< at the limit
    std::function<void()> all_pools;  ///< when the resource has run out
  };

  struct Allocation {
    std::byte* memory = nullptr;
    std::size_t size = 0;
    bool is_over_limit = false;  ///< why there is no memory
  };

  Upstream(MemoryResource& resource, const PoolOptions& options, std::size_t limit, Reclaim reclaim)
      : resource_(resource), options_(options), reclaim_(std::move(reclaim)), limit_(limit) {}

  /// As much of the sizes as is wise, and at least what is needed.
  Allocation allocate(const Stream& stream, BlockSizes sizes, Allocator allocator, std::string_view label);
  /// No queued work uses the memory.
  void deallocate(std::byte* memory, std::size_t size);
  void deallocate_async(const Stream& stream, std::byte* memory, std::size_t size);

  void set_limit(std::size_t bytes);
  std::size_t limit();
  /// How much more could be had: up to the limit, or to where memory last ran out.
  std::size_t room();
  void forget_shortage();

  /// Fills in the figures about blocks.
  Usage with_blocks(Usage loans);
  [[noreturn]] void throw_out_of_memory(const Request& request, bool is_over_limit, const Usage& usage);

 private:
  void trace(const char* verb, std::size_t bytes, std::string_view label) const;

  MemoryResource& resource_;
  const PoolOptions& options_;
  const Reclaim reclaim_;

  std::mutex mutex_;  // never held around a call of the resource
  std::size_t limit_;
  std::size_t shortage_ = no_limit;  // what reserved_ would have been when memory ran out
  std::size_t reserved_ = 0;
  std::size_t allocations_ = 0;
};

}  // namespace stiva::pool
