// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <string>

#include "autopool/block_cache.hpp"
#include "autopool/gpu_library.hpp"

namespace stiva::autopool {

/// The cache of device memory, or of pinned memory with one set of flags, on one device. That of device
/// memory also looks after the driver's own stream-ordered pool. Thread-safe.
class GpuCache final : public BlockCache {
 public:
  GpuCache(GpuLibrary& library, int device, MemoryKind kind, unsigned flags);

  int device() const { return device_; }
  std::string name() const;

  /// As take, and fills the memory under STIVA_CHECK. The device must be current.
  Loan allocate(std::size_t bytes);
  /// Makes the driver's default pool keep memory across waits, unless the program has chosen how much it
  /// keeps. The device must be current.
  void raise_release_threshold();

  /// These include the driver's pool.
  std::size_t idle_bytes() { return figures().idle + idle_in_driver_pool(); }
  std::size_t free_idle();
  /// Forgets all blocks without freeing them, after a reset of the device has destroyed them.
  void forget();

 private:
  void* allocate_block(std::size_t bytes) override;
  void free_block(void* memory, std::size_t bytes) override;
  std::size_t available_bytes() override;
  std::size_t idle_share(std::size_t spare) const override;
  std::size_t idle_in_driver_pool();

  GpuLibrary& library_;
  int device_;
  MemoryKind kind_;
  unsigned flags_;
  std::atomic<std::size_t> device_bytes_ = 0;
  std::atomic<bool> has_seen_driver_pool_ = false;
  std::atomic<void*> raised_pool_ = nullptr;
};

}  // namespace stiva::autopool
