// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "pool/space_pool.hpp"

namespace stiva::pool {

/// A pool: what stiva::Pool is a handle on. Thread-safe. The last owner frees its blocks.
class STIVA_API MemoryPool : public std::enable_shared_from_this<MemoryPool> {
 public:
  /// `options` is called once, at the first use, so that making a pool reads no setting.
  static std::shared_ptr<MemoryPool> make(std::function<PoolOptions()> options);
  /// Frees every pool's idle blocks.
  static void trim_all();
  static void free_idle_blocks_of_all(const MemoryResource& resource);
  /// For messages: the label of the loan, of any pool, that holds an address. Empty if none does.
  static std::string label_of_loan_at(const void* address);

  explicit MemoryPool(std::function<PoolOptions()> options) : make_options_(std::move(options)) {}
  MemoryPool(const MemoryPool&) = delete;
  ~MemoryPool();

  /// Keeps the pool alive, through a use count that only the calling thread's borrowers share. The caller
  /// must hold the pointer that make() returned.
  const std::shared_ptr<MemoryPool>& lease();

  /// Only stream-ordered memory belongs to a device.
  SpacePool& space(MemoryResource& resource, int device) {
    if (!resource.is_stream_ordered()) device = 0;
    for (SpacePool* found = first_.load(std::memory_order_acquire); found != nullptr; found = found->next)
      if (&found->resource == &resource && found->device == device) return *found;
    return add_space(resource, device);
  }

  void reserve(MemoryResource& resource, const Stream& stream, std::size_t bytes);
  /// Applies to each device, including those that are first used later.
  void set_limit(const MemoryResource& resource, std::size_t bytes);
  void trim(std::optional<StreamId> stream = std::nullopt);
  /// Added up over the devices.
  Usage usage(const MemoryResource& resource);
  void reset_peak();
  /// In order of name and device.
  std::vector<PeakReport> reports();

 private:
  [[gnu::noinline]] SpacePool& add_space(MemoryResource& resource, int device);
  /// Of one resource, or of all.
  std::vector<SpacePool*> spaces(const MemoryResource* resource = nullptr) const;

  std::atomic<SpacePool*> first_ = nullptr;  // only grows, so it is read without the mutex
  PerThread<std::shared_ptr<MemoryPool>> leases_;
  std::mutex mutex_;
  std::function<PoolOptions()> make_options_;
  std::optional<PoolOptions> options_;
  std::map<const MemoryResource*, std::size_t> limits_;
};

}  // namespace stiva::pool
