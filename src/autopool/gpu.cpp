// SPDX-License-Identifier: Apache-2.0
#include "autopool/gpu.hpp"

#include <algorithm>

#include "autopool/host.hpp"
#include "autopool/mode.hpp"
#include "support/immortal.hpp"

namespace stiva::autopool {

/// True if no stream is capturing a graph, and then none starts to within the scope. Waiting for a device
/// would invalidate a capture, and whether the program may allocate during one is for the driver to say.
class Gpu::NoCapture {
 public:
  explicit NoCapture(Gpu& gpu) : lock_(gpu.capture_mutex_, std::defer_lock) {
    if (gpu.captures_ != 0) return;
    lock_.lock();
    if (gpu.captures_ != 0) lock_.unlock();
  }
  explicit operator bool() const { return lock_.owns_lock(); }

 private:
  std::shared_lock<std::shared_mutex> lock_;
};

Gpu& cuda() {
  static detail::Immortal<Gpu> gpu(true);
  return *gpu;
}

Gpu& hip() {
  static detail::Immortal<Gpu> gpu(false);
  return *gpu;
}

bool Gpu::intercepts(const CallScope& scope) {
  has_been_called_.store(true, std::memory_order_relaxed);
  return scope.is_outermost() && !is_inherited_;
}

GpuCache& Gpu::cache(int device, MemoryKind kind, unsigned flags) {
  const std::lock_guard lock(mutex_);
  return caches_.try_emplace({device, kind, flags}, library_, device, kind, flags).first->second;
}

std::vector<GpuCache*> Gpu::caches() {
  std::vector<GpuCache*> all;
  if (!has_been_called()) return all;
  const std::lock_guard lock(mutex_);
  all.reserve(caches_.size());
  for (auto& entry : caches_) all.push_back(&entry.second);
  return all;
}

void Gpu::remember(void* memory, const Allocation& allocation) {
  const std::lock_guard lock(mutex_);
  Allocation& entry = allocations_[memory];
  if (entry.cache != nullptr && entry.cache != allocation.cache) entry.cache->abandon(memory);
  entry = allocation;
}

std::optional<Gpu::Allocation> Gpu::extract(void* memory) {
  std::unique_lock lock(mutex_);
  const auto entry = allocations_.extract(memory);
  lock.unlock();
  if (entry.empty()) return std::nullopt;
  // A library that has the driver's own functions can free a block unseen, and get its address again.
  const Allocation& allocation = entry.mapped();
  if (allocation.cache == nullptr || allocation.buffer_id == library_.buffer_id(memory)) return allocation;
  allocation.cache->abandon(memory);
  return std::nullopt;
}

std::size_t Gpu::trim() {
  std::size_t bytes = 0;
  for (GpuCache* each : caches()) bytes += each->free_idle();
  return bytes;
}

int Gpu::retry_after_trim(const GpuCall& call) {
  if (!mode().caches) return call.original();
  return library_.preserving_last_error([&] {
    const int status = call.original();
    // The call may name any device, and pinned memory competes with the host's.
    return status == gpu_out_of_memory && trim_host() + trim() > 0 ? call.original() : status;
  });
}

int Gpu::pass_through(CallScope& scope, const GpuCall& call, MemoryKind kind, void** memory,
                      std::size_t bytes) {
  const int status = retry_after_trim(call);
  if (memory == nullptr || bytes == 0) return status;
  if (status == gpu_success) {
    ++(kind == MemoryKind::StreamOrdered ? stream_ordered_ : passed_through_);
    if (scope.is_watched()) remember(*memory, {kind});
  }
  scope.report_allocation(library_.space(kind), kind, status == gpu_success ? *memory : nullptr, bytes,
                          false);
  return status;
}

int Gpu::allocate(const GpuCall& call, MemoryKind kind, void** memory, std::size_t bytes, unsigned flags) {
  CallScope scope(call.function);
  if (!intercepts(scope)) return call.original();
  if (!mode().caches || call.is_hooked || memory == nullptr || bytes == 0 ||
      bytes > BlockCache::largest_request ||
      (flags & ~(library_.is_cuda ? cuda_pinned_flags : hip_pinned_flags)) != 0)
    return pass_through(scope, call, kind, memory, bytes);

  const auto take = [&]() -> BlockCache::Loan {
    const NoCapture no_capture(*this);
    const int current = no_capture ? library_.current_device() : -1;
    if (current < 0) return {};
    GpuCache& source = cache(current, kind, flags);
    const BlockCache::Loan loan = source.allocate(bytes);
    if (loan.memory != nullptr) remember(loan.memory, {kind, &source, library_.buffer_id(loan.memory)});
    return loan;
  };
  return library_.preserving_last_error([&] {
    const BlockCache::Loan loan = take();
    // After a failure, the program's own call makes room elsewhere, or fails in the driver's own way.
    if (loan.memory == nullptr) return pass_through(scope, call, kind, memory, bytes);
    *memory = loan.memory;
    scope.report_allocation(library_.space(kind), kind, loan.memory, bytes, loan.is_hit);
    return gpu_success;
  });
}

int Gpu::allocate_uncached(const GpuCall& call, MemoryKind kind, void** memory, std::size_t bytes) {
  CallScope scope(call.function);
  if (!intercepts(scope)) return call.original();
  if (kind != MemoryKind::Pinned && mode().caches) {
    const NoCapture no_capture(*this);
    if (const int current = no_capture ? library_.current_device() : -1; current >= 0) {
      GpuCache& competitor = cache(current);
      competitor.expect_allocation(bytes);
      if (kind == MemoryKind::StreamOrdered) competitor.raise_release_threshold();
    }
  }
  return pass_through(scope, call, kind, memory, bytes);
}

int Gpu::retry(const GpuCall& call) {
  const CallScope scope;
  return intercepts(scope) ? retry_after_trim(call) : call.original();
}

int Gpu::launch(const GpuCall& call) {
  const int status = call.original();
  return status == gpu_out_of_memory ? retry(call) : status;
}

// Waits as the vendor's free does. HIP's waits for the device that allocated the memory, and CUDA's for every
// device that can reach it.
int Gpu::wait_for_users(const Allocation& allocation, int current_device) {
  int first = allocation.cache != nullptr ? allocation.cache->device() : current_device;
  int end = first + 1;
  if (library_.is_cuda && (allocation.kind != MemoryKind::Device || has_peers_)) {
    first = 0;
    if (const int status = library_.count_devices(&end); status != gpu_success) return status;
  }
  for (int device = first; device < end; ++device) {
    const int status = device == current_device ? library_.synchronize()
                                                : library_.on_device(device, std::ref(library_.synchronize));
    if (status != gpu_success) return status;
  }
  return gpu_success;
}

// Memory that is only watched is waited for too, so that the profiler can tell the wait from the free.
bool Gpu::wait_and_release(CallScope& scope, MemoryKind kind, void* memory, const Allocation& allocation) {
  if (kind == MemoryKind::StreamOrdered || allocation.kind == MemoryKind::StreamOrdered) return false;
  const NoCapture no_capture(*this);
  const int current = no_capture ? library_.current_device() : -1;
  if (current < 0) return false;
  const int status = scope.waiting([&] { return wait_for_users(allocation, current); });
  if (allocation.cache == nullptr || kind != allocation.kind) return false;
  if (status == gpu_success) return allocation.cache->release(memory);
  allocation.cache->trim();  // so that later allocations reach the driver, and fail as they would have
  return false;
}

int Gpu::free(const GpuCall& call, MemoryKind kind, void* memory) {
  CallScope scope(call.function);
  if (!intercepts(scope)) return call.original();
  const std::optional<Allocation> allocation = extract(memory);
  if (!allocation) {
    // After a second free, the driver would have freed a block that the cache goes on lending.
    const auto holds = [&](GpuCache* each) { return each->is_idle(memory); };
    return std::ranges::any_of(caches(), holds) ? library_.refuse_pointer() : call.original();
  }

  const bool is_cached = !call.is_hooked && wait_and_release(scope, kind, memory, *allocation);
  if (!is_cached && allocation->cache != nullptr) allocation->cache->abandon(memory);
  const int status = is_cached ? gpu_success : call.original();
  if (status != gpu_success && scope.is_watched()) remember(memory, {allocation->kind});
  scope.report_free(library_.space(allocation->kind), allocation->kind, memory, status == gpu_success,
                    is_cached);
  return status;
}

int Gpu::memory_info(const GpuCall& call, std::size_t* free_bytes) {
  const CallScope scope;
  const int status = call.original();
  if (!intercepts(scope) || !mode().caches || status != gpu_success || free_bytes == nullptr) return status;
  if (const int current = library_.current_device(); current >= 0) *free_bytes += cache(current).idle_bytes();
  return status;
}

int Gpu::begin_capture(const GpuCall& call) {
  const CallScope scope;
  if (!intercepts(scope)) return call.original();
  ++captures_;
  {
    // Waits for the allocations and frees that have already found no capture.
    const std::lock_guard calls_under_way(capture_mutex_);
  }
  const int status = call.original();
  if (status != gpu_success) --captures_;
  return status;
}

int Gpu::end_capture(const GpuCall& call) {
  const CallScope scope;
  const int status = call.original();
  // After any other error the capture may go on.
  const bool has_ended =
      status == gpu_success || status == gpu_capture_invalidated || status == gpu_capture_unjoined;
  if (intercepts(scope) && has_ended)
    for (int count = captures_; count > 0 && !captures_.compare_exchange_weak(count, count - 1);) {
    }
  return status;
}

int Gpu::enable_peer_access(const GpuCall& call) {
  has_peers_ = true;
  return retry(call);
}

int Gpu::reset(const GpuCall& call, int device) {
  const CallScope scope;
  if (!intercepts(scope)) return call.original();
  for (GpuCache* each : caches())
    if (each->device() == device) each->free_idle();
  const int status = call.original();
  if (status == gpu_success) forget(device);
  return status;
}

int Gpu::release_context(const GpuCall& call, int device) {
  const int status = call.original();
  if (status == gpu_success && !has_primary_context(device)) forget(device);  // the last release resets
  return status;
}

void Gpu::forget(int device) {
  if (!has_been_called()) return;
  const std::lock_guard lock(mutex_);
  std::erase_if(allocations_, [&](const auto& entry) {
    return entry.second.cache != nullptr && entry.second.cache->device() == device;
  });
  for (auto& entry : caches_)
    if (entry.second.device() == device) entry.second.forget();
}

}  // namespace stiva::autopool
