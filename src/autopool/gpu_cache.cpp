// SPDX-License-Identifier: Apache-2.0
#include "autopool/gpu_cache.hpp"

#include <algorithm>

#include "autopool/host_memory.hpp"
#include "autopool/mode.hpp"
#include "autopool/saturating.hpp"

namespace stiva::autopool {
namespace {

/// The drivers round up at least as much, so it costs no memory, and near sizes share their blocks.
constexpr std::size_t gpu_granule = 512;

std::size_t idle_setting(const char* space) { return mode().idle.find(space).value_or(SIZE_MAX); }

}  // namespace

GpuCache::GpuCache(GpuLibrary& library, int device, MemoryKind kind, unsigned flags)
    : BlockCache(idle_setting(library.space(kind))),
      library_(library),
      device_(device),
      kind_(kind),
      flags_(flags) {}

std::string GpuCache::name() const {
  return library_.space(kind_) + (" of device " + std::to_string(device_));
}

BlockCache::Loan GpuCache::allocate(std::size_t bytes) {
  const std::size_t rounded = (bytes + gpu_granule - 1) / gpu_granule * gpu_granule;
  const Loan loan = take(rounded);
  if (loan.memory == nullptr || !mode().check) return loan;
  if (kind_ == MemoryKind::Pinned) {
    std::fill_n(static_cast<std::uint32_t*>(loan.memory), rounded / sizeof poison_word, poison_word);
  } else {
    library_.fill_words(loan.memory, poison_word, rounded / sizeof poison_word);
    library_.synchronize();  // the program's streams need not wait for the default one
  }
  return loan;
}

void* GpuCache::allocate_block(std::size_t bytes) {
  void* memory = nullptr;
  const int status = kind_ == MemoryKind::Pinned ? library_.allocate_pinned(&memory, bytes, flags_)
                                                 : library_.allocate_device(&memory, bytes);
  return status == gpu_success ? memory : nullptr;
}

void GpuCache::free_block(void* memory, std::size_t /*bytes*/) {
  (kind_ == MemoryKind::Pinned ? library_.free_pinned : library_.free_device)(memory);
}

std::size_t GpuCache::available_bytes() {
  if (kind_ == MemoryKind::Pinned) return available_host_bytes();
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  library_.memory_info(&free_bytes, &total_bytes);
  device_bytes_ = total_bytes;
  return free_bytes;
}

std::size_t GpuCache::idle_share(std::size_t spare) const {
  if (kind_ == MemoryKind::Pinned) return host_idle_share(spare);
  // The driver allocates by itself for code, streams and graphs.
  const std::size_t drivers_reserve = device_bytes_ / 64;
  return std::min(spare / 2, saturating_sub(spare, drivers_reserve));
}

void GpuCache::raise_release_threshold() {
  if (has_seen_driver_pool_.exchange(true)) return;
  void* pool = nullptr;
  std::uint64_t threshold = 0;
  if (library_.default_pool(&pool, device_) != gpu_success ||
      library_.get_pool_attribute(pool, pool_release_threshold, &threshold) != gpu_success || threshold != 0)
    return;
  threshold = std::min(idle_setting(library_.space(kind_)), available_bytes() / 8);
  if (library_.set_pool_attribute(pool, pool_release_threshold, &threshold) == gpu_success)
    raised_pool_ = pool;
}

std::size_t GpuCache::idle_in_driver_pool() {
  void* const pool = raised_pool_;
  if (pool == nullptr) return 0;
  std::uint64_t reserved = 0;
  std::uint64_t used = 0;
  library_.get_pool_attribute(pool, pool_reserved_bytes, &reserved);
  library_.get_pool_attribute(pool, pool_used_bytes, &used);
  return saturating_sub(reserved, used);
}

std::size_t GpuCache::free_idle() {
  std::size_t bytes = 0;
  library_.on_device(device_, [&] {
    // In any other mode, a free would invalidate a graph that is being captured.
    int capture_mode = relaxed_capture_mode;
    library_.exchange_capture_mode(&capture_mode);
    const std::size_t in_pool = idle_in_driver_pool();
    bytes = trim() + (in_pool > 0 && library_.trim_pool(raised_pool_, 0) == gpu_success ? in_pool : 0);
    return library_.exchange_capture_mode(&capture_mode);
  });
  return bytes;
}

void GpuCache::forget() {
  abandon_all();
  raised_pool_ = nullptr;
  has_seen_driver_pool_ = false;
}

}  // namespace stiva::autopool
