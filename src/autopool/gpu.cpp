// SPDX-License-Identifier: Apache-2.0
#include "autopool/gpu.hpp"

#include "autopool/host.hpp"
#include "autopool/mode.hpp"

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

bool Gpu::attends_to(const Call& call) {
  has_been_called_.store(true, std::memory_order_relaxed);
  return call.is_outermost() && !is_inherited_;
}

const char* Gpu::space_of(MemoryKind kind) const {
  if (kind == MemoryKind::Pinned) return api_.pinned_space;
  return kind == MemoryKind::Managed ? api_.managed_space : api_.device_space;
}

GpuDevice& Gpu::device(int number) {
  const std::lock_guard lock(mutex_);
  return devices_.try_emplace(number, api_, number, table_).first->second;
}

std::vector<GpuDevice*> Gpu::devices() {
  const std::lock_guard lock(mutex_);
  std::vector<GpuDevice*> all;
  all.reserve(devices_.size());
  for (auto& entry : devices_) all.push_back(&entry.second);
  return all;
}

int Gpu::with_room(const Original& original) {
  if (!mode().caches) return original();
  return api_.hiding_failures([&] {
    const int status = original();
    if (status != gpu_out_of_memory) return status;
    // The call may name any device, and pinned memory competes with the host's.
    bool has_freed = Host::instance() != nullptr && Host::instance()->make_room();
    for (GpuDevice* each : devices()) has_freed |= each->trim();
    return has_freed ? original() : status;
  });
}

int Gpu::pass_through(Call& call, MemoryKind kind, void** memory, std::size_t bytes,
                      const Original& original) {
  const int status = with_room(original);
  if (memory == nullptr || bytes == 0) return status;
  if (status == gpu_success) ++(kind == MemoryKind::StreamOrdered ? stream_ordered_ : passed_through_);
  if (call.is_watched()) {
    const Allocation allocation{space_of(kind), kind, bytes};
    if (status == gpu_success) table_.add(*memory, allocation);
    call.report(allocation.allocation_event(status == gpu_success ? *memory : nullptr, false));
  }
  return status;
}

int Gpu::allocate(const char* function, MemoryKind kind, unsigned flags, void** memory, std::size_t bytes,
                  const Original& original) {
  Call call(function);
  if (!attends_to(call)) return original();
  if (!mode().caches || memory == nullptr || bytes == 0 || bytes > Cache::largest_request ||
      (flags & ~api_.pinned_flags) != 0)
    return pass_through(call, kind, memory, bytes, original);

  const auto take = [&]() -> Cache::Loan {
    const NoCapture no_capture(*this);
    const int current = no_capture ? api_.current_device() : -1;
    return current >= 0 ? device(current).cache(kind, flags).take(bytes) : Cache::Loan{};
  };
  return api_.hiding_failures([&] {
    const Cache::Loan loan = take();
    // After a failure, the program's own call makes room elsewhere, or fails in the driver's own way.
    if (loan.memory == nullptr) return pass_through(call, kind, memory, bytes, original);
    *memory = loan.memory;
    call.report(Allocation{space_of(kind), kind, bytes}.allocation_event(loan.memory, loan.is_hit));
    return gpu_success;
  });
}

int Gpu::allocate_uncached(const char* function, MemoryKind kind, void** memory, std::size_t bytes,
                           const Original& original) {
  Call call(function);
  if (!attends_to(call)) return original();
  if (kind != MemoryKind::Pinned && mode().caches) {
    const NoCapture no_capture(*this);
    if (const int current = no_capture ? api_.current_device() : -1; current >= 0) {
      GpuDevice& target = device(current);
      target.cache(MemoryKind::Device, 0).expect_allocation(bytes);
      if (kind == MemoryKind::StreamOrdered) target.raise_release_threshold();
    }
  }
  return pass_through(call, kind, memory, bytes, original);
}

int Gpu::retry_if_out_of_memory(const Original& original) {
  const Call call("");
  return attends_to(call) ? with_room(original) : original();
}

// As the driver's free does: for every device that can reach the memory.
int Gpu::wait_for_users(const Allocation& allocation, int current_device) {
  const int owner =
      allocation.cache != nullptr ? static_cast<GpuCache*>(allocation.cache)->device() : current_device;
  int first = owner;
  int end = owner + 1;
  if (allocation.kind != MemoryKind::Device || has_peers_) {
    first = 0;
    if (const int status = api_.count_devices(&end); status != gpu_success) return status;
  }
  for (int number = first; number < end; ++number) {
    const int status = number == current_device ? api_.synchronize() : api_.synchronize_other(number);
    if (status != gpu_success) return status;
  }
  return gpu_success;
}

// Memory that is only watched is waited for too, so that the profiler can tell the wait from the free.
bool Gpu::wait_and_release(Call& call, MemoryKind kind, void* memory, const Allocation& allocation) {
  if (kind == MemoryKind::StreamOrdered || allocation.kind == MemoryKind::StreamOrdered) return false;
  const NoCapture no_capture(*this);
  const int current = no_capture ? api_.current_device() : -1;
  if (current < 0) return false;
  const int status = call.waiting([&] { return wait_for_users(allocation, current); });
  if (allocation.cache == nullptr || kind != allocation.kind) return false;
  if (status != gpu_success) {
    allocation.cache->trim();  // so that later allocations reach the driver, and fail as they would have
    return false;
  }
  allocation.cache->release(memory);
  return true;
}

int Gpu::free(const char* function, MemoryKind kind, void* memory, const Original& original) {
  Call call(function);
  if (!attends_to(call)) return original();
  const std::optional<Allocation> allocation = table_.end(memory);
  if (!allocation) return original();
  // The driver would free the idle block, and the cache would go on lending it.
  if (allocation->is_freed) return api_.refuse_pointer();

  const bool is_cached = wait_and_release(call, kind, memory, *allocation);
  int status = gpu_success;
  if (!is_cached) {
    if (allocation->cache != nullptr) allocation->cache->abandon(memory);
    status = original();
    if (status != gpu_success && call.is_watched())
      table_.add(memory, {allocation->space, allocation->kind, allocation->bytes});
  }
  call.report(allocation->free_event(memory, status == gpu_success, is_cached));
  return status;
}

int Gpu::memory_info(std::size_t* free_bytes, const Original& original) {
  const Call call("");
  const int status = original();
  if (!attends_to(call) || !mode().caches || status != gpu_success || free_bytes == nullptr) return status;
  if (const int current = api_.current_device(); current >= 0)
    *free_bytes += device(current).idle_device_bytes();
  return status;
}

int Gpu::begin_capture(const Original& original) {
  const Call call("");
  if (!attends_to(call)) return original();
  ++captures_;
  {
    const std::lock_guard calls_under_way(capture_mutex_);
  }
  const int status = original();
  if (status != gpu_success) --captures_;
  return status;
}

int Gpu::end_capture(const Original& original) {
  const Call call("");
  const int status = original();
  // After any other error the capture may go on.
  const bool has_ended =
      status == gpu_success || status == gpu_capture_invalidated || status == gpu_capture_unjoined;
  if (attends_to(call) && has_ended)
    for (int count = captures_; count > 0 && !captures_.compare_exchange_weak(count, count - 1);) {
    }
  return status;
}

int Gpu::enable_peer_access(const Original& original) {
  has_peers_ = true;
  return retry_if_out_of_memory(original);
}

int Gpu::reset(int number, const Original& original) {
  const Call call("");
  if (!attends_to(call) || number < 0) return original();
  device(number).trim();
  const int status = original();
  if (status == gpu_success) forget(number);
  return status;
}

void Gpu::forget(int number) {
  if (!is_inherited_) device(number).forget();
}

std::vector<CacheFigures> Gpu::figures() {
  std::vector<CacheFigures> rows;
  if (is_inherited_) return rows;
  for (GpuDevice* each : devices())
    for (CacheFigures& row : each->figures()) rows.push_back(std::move(row));
  return rows;
}

}  // namespace stiva::autopool
