// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <mutex>

#include <stiva/figures.hpp>

#include "pool/chunk.hpp"
#include "pool/pool_options.hpp"

namespace stiva::pool {

/// What one SpacePool holds of its memory resource, and the limit on that. Thread-safe.
class Upstream {
 public:
  struct Allocation {
    std::byte* memory = nullptr;
    std::size_t size = 0;
    bool is_over_limit = false;  ///< why there is no memory
  };

  /// `free_idle_blocks` is called at the limit, and with true, for all pools, when the resource has run out.
  Upstream(MemoryResource& resource, const PoolOptions& options, std::size_t most,
           std::function<void(bool of_all_pools)> free_idle_blocks)
      : ceiling(most),
        limit(most),
        resource_(resource),
        options_(options),
        free_idle_blocks_(std::move(free_idle_blocks)) {}

  /// Allocates between `needed` and `wanted` bytes, counted after aligning the start.
  Allocation allocate(const Stream& stream, std::size_t needed, std::size_t wanted, Allocator allocator,
                      std::string_view label);
  /// With `async_stream`, the driver's pool frees the memory in that stream's order. Without it, no queued
  /// work may still use the memory.
  void deallocate(std::byte* memory, std::size_t size, const Stream* async_stream = nullptr);
  void set_limit(std::size_t bytes);
  /// Fills in the figures about blocks.
  Usage with_blocks(Usage loans);
  [[noreturn]] void throw_out_of_memory(const Request& request, bool is_over_limit, const Usage& usage) const;

  /// The limit, or the size at which the resource last ran out if that is less.
  std::atomic<std::size_t> ceiling;
  std::atomic<std::size_t> limit;

 private:
  void trace(const char* verb, std::size_t bytes, std::string_view label) const;

  MemoryResource& resource_;
  const PoolOptions& options_;
  const std::function<void(bool)> free_idle_blocks_;
  std::atomic<std::size_t> slack_ = 0;  // for a resource that aligns less than its loans need
  alignas(128) std::mutex mutex_;       // never held around a call of the resource
  std::size_t held_ = 0;
  std::size_t allocations_ = 0;
};

}  // namespace stiva::pool
