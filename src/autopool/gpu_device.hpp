// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "autopool/cache.hpp"
#include "autopool/gpu_library.hpp"

namespace stiva::autopool {

/// The cache of one kind of memory that a GPU library allocates while one device is current.
class GpuCache final : public Cache {
 public:
  GpuCache(const GpuLibrary& api, int device, MemoryKind kind, unsigned flags, AllocationTable& table);
  int device() const { return device_; }

 private:
  int allocate_block(void** memory, std::size_t bytes) override;
  void free_block(void* memory) override;
  std::size_t available_bytes() override;
  void poison(void* memory, std::size_t words) override;
  std::size_t idle_share(std::size_t spare) const override;

  const GpuLibrary& api_;
  int device_;
  bool is_pinned_;
  unsigned flags_;
  std::atomic<std::size_t> device_bytes_ = 0;
};

/// What is kept for one device: its caches, and the driver's own stream-ordered pool. Thread-safe.
class GpuDevice {
 public:
  GpuDevice(const GpuLibrary& api, int device, AllocationTable& table)
      : api_(api), device_(device), table_(table) {}

  GpuCache& cache(MemoryKind kind, unsigned flags);

  /// Makes the driver's default pool keep memory across waits, unless the program has chosen how much it
  /// keeps. The device must be current.
  void raise_release_threshold();
  /// Of device memory, in the cache and in the driver's pool.
  std::size_t idle_device_bytes();
  /// Frees all that is idle. False if nothing was.
  bool trim();
  /// The driver has dropped everything.
  void forget();

  std::vector<CacheFigures> figures();

 private:
  std::vector<GpuCache*> caches();
  std::size_t idle_in_driver_pool();

  const GpuLibrary& api_;
  int device_;
  AllocationTable& table_;
  std::mutex mutex_;
  std::map<std::pair<MemoryKind, unsigned>, GpuCache> caches_;  // only grows
  std::atomic<bool> has_seen_driver_pool_ = false;
  std::atomic<void*> raised_pool_ = nullptr;
};

}  // namespace stiva::autopool
