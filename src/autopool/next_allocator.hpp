// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstddef>

namespace stiva::autopool {

/// The allocator that the program would call without this library: the C library's, or one that replaces it.
struct NextAllocator {
  void* (*malloc)(std::size_t bytes);
  void* (*calloc)(std::size_t count, std::size_t size);
  void* (*realloc)(void* memory, std::size_t bytes);
  void* (*memalign)(std::size_t alignment, std::size_t bytes);
  void* (*aligned_alloc)(std::size_t alignment, std::size_t bytes);
  int (*posix_memalign)(void** memory, std::size_t alignment, std::size_t bytes);
  void (*free)(void* memory);
};

/// Until the first call has found the functions, it points to ones that do so.
extern std::atomic<const NextAllocator*> known_next_allocator;

inline const NextAllocator& next_allocator() { return *known_next_allocator.load(std::memory_order_acquire); }

}  // namespace stiva::autopool
