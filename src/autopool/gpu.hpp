// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <shared_mutex>

#include "autopool/call.hpp"
#include "autopool/gpu_device.hpp"

namespace stiva::autopool {

/// What happens to the calls of one GPU library. Thread-safe. Each function takes the program's call as
/// `original`, makes it unless the cache can do the same, and returns the status.
class Gpu {
 public:
  using Original = std::function<int()>;

  explicit Gpu(const GpuLibrary& api) : api_(api) {}

  /// Device or pinned memory, from the cache where possible.
  int allocate(const char* function, MemoryKind kind, unsigned flags, void** memory, std::size_t bytes,
               const Original& original);
  /// Memory of a kind or a shape that is not cached. `memory` is null if the call gives no address.
  int allocate_uncached(const char* function, MemoryKind kind, void** memory, std::size_t bytes,
                        const Original& original);
  /// Any other call that needs memory.
  int retry_if_out_of_memory(const Original& original);
  /// `kind` is the one that the function is meant for.
  int free(const char* function, MemoryKind kind, void* memory, const Original& original);

  int memory_info(std::size_t* free_bytes, const Original& original);
  int begin_capture(const Original& original);
  int end_capture(const Original& original);
  int enable_peer_access(const Original& original);
  int reset(int device, const Original& original);
  /// The device's primary context is gone.
  void forget(int device);

  /// A child cannot use its parent's GPU, so there every call goes to the driver, which says so.
  void after_fork_in_child() { is_inherited_ = has_been_called_.load(); }

  bool has_been_called() const { return has_been_called_ && !is_inherited_; }
  /// The allocations that came from the driver's own pools.
  std::size_t stream_ordered() const { return is_inherited_ ? 0 : stream_ordered_.load(); }
  /// The others that no cache served.
  std::size_t passed_through() const { return is_inherited_ ? 0 : passed_through_.load(); }
  std::vector<CacheFigures> figures();

 private:
  class NoCapture;

  bool attends_to(const Call& call);
  const char* space_of(MemoryKind kind) const;
  GpuDevice& device(int number);
  std::vector<GpuDevice*> devices();
  int with_room(const Original& original);
  int pass_through(Call& call, MemoryKind kind, void** memory, std::size_t bytes, const Original& original);
  int wait_for_users(const Allocation& allocation, int current_device);
  bool wait_and_release(Call& call, MemoryKind kind, void* memory, const Allocation& allocation);

  const GpuLibrary& api_;
  AllocationTable table_;
  std::mutex mutex_;
  std::map<int, GpuDevice> devices_;  // only grows
  std::shared_mutex capture_mutex_;
  std::atomic<int> captures_ = 0;
  std::atomic<bool> has_peers_ = false;
  std::atomic<bool> has_been_called_ = false;
  std::atomic<bool> is_inherited_ = false;
  std::atomic<std::size_t> stream_ordered_ = 0;
  std::atomic<std::size_t> passed_through_ = 0;
};

Gpu& cuda();
Gpu& hip();

/// Whether the program has started CUDA's driver, by a route that does not lead through this library.
bool has_missed_cuda();

}  // namespace stiva::autopool
