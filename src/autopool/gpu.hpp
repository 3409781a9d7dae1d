// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <shared_mutex>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "autopool/call_scope.hpp"
#include "autopool/gpu_cache.hpp"

namespace stiva::autopool {

/// One of the program's calls.
struct GpuCall {
  const char* function;
  /// Makes the call as it would have been made without autopool.
  GpuLibrary::Work original;
  /// It was bound for another library's hook and not for the driver, so the cache must not answer it.
  bool is_hooked;
};

/// What happens to the calls of one GPU library. Thread-safe. Each function makes the program's call unless
/// the cache can do the same, and returns the status.
class Gpu {
 public:
  explicit Gpu(bool is_cuda) : library_{is_cuda} {}

  GpuLibrary& library() { return library_; }

  /// Device or pinned memory, from the cache where possible.
  int allocate(const GpuCall& call, MemoryKind kind, void** memory, std::size_t bytes, unsigned flags = 0);
  /// Memory of a kind or a shape that is not cached. `memory` is null if the call gives no address.
  int allocate_uncached(const GpuCall& call, MemoryKind kind, void** memory, std::size_t bytes);
  /// `kind` is the memory that the program's function is meant to free, which need not be what it was given.
  int free(const GpuCall& call, MemoryKind kind, void* memory);
  /// Any other call that can run out of memory.
  int retry(const GpuCall& call);
  /// A launch can run out of memory too, as it loads the kernel and grows the threads' stacks. One that
  /// succeeds does no other work here.
  int launch(const GpuCall& call);

  int memory_info(const GpuCall& call, std::size_t* free_bytes);
  int begin_capture(const GpuCall& call);
  int end_capture(const GpuCall& call);
  int enable_peer_access(const GpuCall& call);
  int reset(const GpuCall& call, int device);
  int release_context(const GpuCall& call, int device);

  /// Frees all that is idle. Returns its bytes.
  std::size_t trim();
  /// A child cannot use its parent's GPU, so there every call goes to the driver, which says so.
  void after_fork_in_child() { is_inherited_ = has_been_called_.load(); }

  bool has_been_called() const { return has_been_called_ && !is_inherited_; }
  /// The allocations that came from the driver's own pools.
  std::size_t stream_ordered() const { return is_inherited_ ? 0 : stream_ordered_.load(); }
  /// The others that no cache served.
  std::size_t passed_through() const { return is_inherited_ ? 0 : passed_through_.load(); }
  std::vector<GpuCache*> caches();

 private:
  class NoCapture;

  /// Of memory that the program holds, and that is cached or watched.
  struct Allocation {
    MemoryKind kind;
    GpuCache* cache = nullptr;
    std::uint64_t buffer_id = 0;  ///< if it is cached
  };

  /// Notes that the library is in use. False for a nested call, and in a forked child.
  bool intercepts(const CallScope& scope);
  GpuCache& cache(int device, MemoryKind kind = MemoryKind::Device, unsigned flags = 0);
  void remember(void* memory, const Allocation& allocation);
  std::optional<Allocation> extract(void* memory);
  void forget(int device);
  int retry_after_trim(const GpuCall& call);
  int pass_through(CallScope& scope, const GpuCall& call, MemoryKind kind, void** memory, std::size_t bytes);
  int wait_for_users(const Allocation& allocation, int current_device);
  bool wait_and_release(CallScope& scope, MemoryKind kind, void* memory, const Allocation& allocation);

  GpuLibrary library_;
  std::mutex mutex_;
  std::map<std::tuple<int, MemoryKind, unsigned>, GpuCache> caches_;  // only grows
  std::unordered_map<void*, Allocation> allocations_;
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

}  // namespace stiva::autopool
