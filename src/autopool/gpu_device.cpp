// SPDX-License-Identifier: Apache-2.0
#include "autopool/gpu_device.hpp"

#include <algorithm>

#include "autopool/host_memory.hpp"
#include "autopool/mode.hpp"

namespace stiva::autopool {
namespace {

/// The drivers round up at least as much, so it costs no memory, and near sizes share their blocks.
constexpr std::size_t gpu_granule = 512;

struct DeviceMemory {
  explicit DeviceMemory(const GpuLibrary& api) { api.memory_info(&free, &total); }

  std::size_t free = 0;
  std::size_t total = 0;
};

}  // namespace

GpuCache::GpuCache(const GpuLibrary& api, int device, MemoryKind kind, unsigned flags, AllocationTable& table)
    : Cache(kind == MemoryKind::Pinned ? api.pinned_space : api.device_space, kind, gpu_granule, table),
      api_(api),
      device_(device),
      is_pinned_(kind == MemoryKind::Pinned),
      flags_(flags) {}

int GpuCache::allocate_block(void** memory, std::size_t bytes) {
  return is_pinned_ ? api_.allocate_pinned(memory, bytes, flags_) : api_.allocate_device(memory, bytes);
}

void GpuCache::free_block(void* memory) { (is_pinned_ ? api_.free_pinned : api_.free_device)(memory); }

std::size_t GpuCache::available_bytes() {
  if (is_pinned_) return available_host_bytes();
  const DeviceMemory memory(api_);
  device_bytes_ = memory.total;
  return memory.free;
}

std::size_t GpuCache::idle_share(std::size_t spare) const {
  // malloc cannot free pinned blocks to make room, because the driver may be its caller and hold its locks.
  if (is_pinned_) return spare / 8;
  // The driver allocates by itself for code, streams and graphs.
  const std::size_t drivers_reserve = std::min(spare, device_bytes_ / 64);
  return std::min(Cache::idle_share(spare), spare - drivers_reserve);
}

void GpuCache::poison(void* memory, std::size_t words) {
  if (is_pinned_) return Cache::poison(memory, words);
  api_.fill_words(memory, poison_word, words);
  api_.synchronize();  // the program's streams need not wait for the default one
}

GpuCache& GpuDevice::cache(MemoryKind kind, unsigned flags) {
  const std::lock_guard lock(mutex_);
  return caches_.try_emplace({kind, flags}, api_, device_, kind, flags, table_).first->second;
}

std::vector<GpuCache*> GpuDevice::caches() {
  const std::lock_guard lock(mutex_);
  std::vector<GpuCache*> all;
  all.reserve(caches_.size());
  for (auto& entry : caches_) all.push_back(&entry.second);
  return all;
}

void GpuDevice::raise_release_threshold() {
  if (has_seen_driver_pool_.exchange(true)) return;
  void* pool = nullptr;
  std::uint64_t threshold = 0;
  if (api_.default_pool(&pool, device_) != gpu_success ||
      api_.get_pool_attribute(pool, pool_release_threshold, &threshold) != gpu_success || threshold != 0)
    return;
  threshold = std::min(mode().idle.find(api_.device_space).value_or(no_limit), DeviceMemory(api_).free / 8);
  if (api_.set_pool_attribute(pool, pool_release_threshold, &threshold) == gpu_success) raised_pool_ = pool;
}

std::size_t GpuDevice::idle_in_driver_pool() {
  void* const pool = raised_pool_;
  if (pool == nullptr) return 0;
  std::uint64_t reserved = 0;
  std::uint64_t used = 0;
  api_.get_pool_attribute(pool, pool_reserved_bytes, &reserved);
  api_.get_pool_attribute(pool, pool_used_bytes, &used);
  return reserved - std::min(reserved, used);
}

std::size_t GpuDevice::idle_device_bytes() {
  return cache(MemoryKind::Device, 0).idle_bytes() + idle_in_driver_pool();
}

bool GpuDevice::trim() {
  // In any other mode, a free would invalidate a graph that is being captured.
  int capture_mode = relaxed_capture_mode;
  api_.exchange_capture_mode(&capture_mode);
  bool has_freed =
      idle_in_driver_pool() > 0 && api_.trim_pool(raised_pool_.load(), std::size_t{0}) == gpu_success;
  for (GpuCache* each : caches()) has_freed |= each->trim();
  api_.exchange_capture_mode(&capture_mode);
  return has_freed;
}

void GpuDevice::forget() {
  for (GpuCache* each : caches()) each->abandon_all();
  raised_pool_ = nullptr;
  has_seen_driver_pool_ = false;
}

std::vector<CacheFigures> GpuDevice::figures() {
  std::vector<CacheFigures> rows;
  for (GpuCache* each : caches()) {
    rows.push_back(each->figures());
    rows.back().name += " of device " + std::to_string(device_);
  }
  return rows;
}

}  // namespace stiva::autopool
