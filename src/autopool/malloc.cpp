// SPDX-License-Identifier: Apache-2.0
// The C library's allocation functions, which operator new and delete call too. Every allocation of the
// program comes through here, so a small one costs a comparison and a count, and takes no lock.
#include <bit>
#include <cerrno>
#include <cstdlib>

#include <malloc.h>

#include "autopool/host.hpp"
#include "autopool/next_allocator.hpp"
#include "autopool/symbols.hpp"

namespace stiva::autopool {
namespace {

/// A thread looks at the resident size each time that it has allocated this much outside the cache.
constexpr std::size_t uncached_interval = std::size_t{16} << 20;

/// Stands for the alignment of a request that the cache must not serve.
constexpr std::size_t never_cached = 0;

[[gnu::noinline]] void check_growth() {
  thread_state.uncached_bytes = 0;
  if (Host* const host = Host::instance()) host->give_way_to_growth();
}

template <class Allocate>
[[gnu::noinline]] void* try_again(Allocate allocate) {
  Host* const host = Host::instance();
  return host != nullptr && host->make_room() ? allocate() : nullptr;
}

template <class Allocate>
[[gnu::always_inline]] inline void* pass_through(std::size_t bytes, Allocate allocate) {
  thread_state.uncached_bytes += bytes;
  if (thread_state.uncached_bytes >= uncached_interval) [[unlikely]]
    check_growth();
  void* const memory = allocate();
  return memory != nullptr || bytes == 0 ? memory : try_again(allocate);
}

template <class Allocate>
[[gnu::noinline]] void* allocate_large(const char* function, std::size_t alignment, std::size_t bytes,
                                       Allocate allocate) {
  Call call(function);
  Host* const host = Host::instance();
  if (host == nullptr || !call.is_outermost()) return pass_through(bytes, allocate);
  if (std::has_single_bit(alignment) && alignment <= Host::alignment)
    if (void* const memory = host->take(call, bytes)) return memory;
  void* const memory = pass_through(bytes, allocate);
  host->watch(call, memory, bytes);
  return memory;
}

/// `allocate` makes the program's call of the next allocator.
template <class Allocate>
[[gnu::always_inline]] inline void* allocate_host(const char* function, std::size_t alignment,
                                                  std::size_t bytes, Allocate allocate) {
  if (bytes < smallest_host_allocation) [[likely]]
    return pass_through(bytes, allocate);
  return allocate_large(function, alignment, bytes, allocate);
}

[[gnu::always_inline]] inline bool may_be_known(const void* memory) {
  return Host::filter.may_hold(memory) && memory != nullptr && !thread_state.holds_host_lock;
}

[[gnu::noinline]] void free_known(void* memory) {
  Call call("free");
  Host::instance()->free(call, memory);
}

// The next allocator resizes a large block by moving its pages, which is faster than a copy into a cached
// one.
[[gnu::noinline]] void* reallocate_known(void* memory, std::size_t bytes) {
  Call call("realloc");
  Host& host = *Host::instance();
  const std::optional<Allocation> old = host.disown(memory);
  void* const moved = pass_through(bytes, [=] { return next_allocator().realloc(memory, bytes); });
  if (old && call.is_watched()) {
    if (moved == nullptr && bytes != 0)
      host.restore(memory, *old);
    else
      call.report(old->free_event(memory, true, false));
  }
  if (bytes >= smallest_host_allocation) host.watch(call, moved, bytes);
  return moved;
}

}  // namespace
}  // namespace stiva::autopool

namespace autopool = stiva::autopool;
using autopool::next_allocator;

STIVA_AUTOPOOL_EXPORT void* malloc(std::size_t bytes) noexcept {
  return autopool::allocate_host("malloc", 1, bytes, [=] { return next_allocator().malloc(bytes); });
}

// Fresh pages are zero already, and cost nothing until they are touched; a cached block would have to be
// cleared.
STIVA_AUTOPOOL_EXPORT void* calloc(std::size_t count, std::size_t size) noexcept {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) bytes = SIZE_MAX;
  return autopool::allocate_host("calloc", autopool::never_cached, bytes,
                                 [=] { return next_allocator().calloc(count, size); });
}

STIVA_AUTOPOOL_EXPORT void* memalign(std::size_t alignment, std::size_t bytes) noexcept {
  return autopool::allocate_host("memalign", alignment, bytes,
                                 [=] { return next_allocator().memalign(alignment, bytes); });
}

STIVA_AUTOPOOL_EXPORT void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  return autopool::allocate_host("aligned_alloc", alignment, bytes,
                                 [=] { return next_allocator().aligned_alloc(alignment, bytes); });
}

STIVA_AUTOPOOL_EXPORT int posix_memalign(void** result, std::size_t alignment, std::size_t bytes) noexcept {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*) || bytes == 0)
    return next_allocator().posix_memalign(result, alignment, bytes);
  void* const memory = autopool::allocate_host("posix_memalign", alignment, bytes, [=] {
    void* fresh = nullptr;
    return next_allocator().posix_memalign(&fresh, alignment, bytes) == 0 ? fresh : nullptr;
  });
  if (memory == nullptr) return ENOMEM;
  *result = memory;
  return 0;
}

STIVA_AUTOPOOL_EXPORT void* realloc(void* memory, std::size_t bytes) noexcept {
  if (autopool::may_be_known(memory)) [[unlikely]]
    return autopool::reallocate_known(memory, bytes);
  return autopool::allocate_host("realloc", memory == nullptr ? 1 : autopool::never_cached, bytes,
                                 [=] { return next_allocator().realloc(memory, bytes); });
}

STIVA_AUTOPOOL_EXPORT void free(void* memory) noexcept {
  if (autopool::may_be_known(memory)) [[unlikely]]
    return autopool::free_known(memory);
  next_allocator().free(memory);
}
