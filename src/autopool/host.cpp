// SPDX-License-Identifier: Apache-2.0
#include "autopool/host.hpp"

#include <cerrno>
#include <cstdlib>
#include <utility>

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>

#include <stiva/detail/support/text.hpp>

#include "autopool/host_memory.hpp"
#include "autopool/mode.hpp"
#include "autopool/next_allocator.hpp"
#include "autopool/symbols.hpp"
#include "support/immortal.hpp"

namespace stiva::autopool {
namespace {

constexpr std::size_t growth_that_trims = std::size_t{32} << 20;

/// Address space that is given up when the bookkeeping itself finds none, as under ulimit -v.
class EmergencyReserve {
 public:
  void fill() {
    if (memory_.load() != nullptr) return;
    void* const memory = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED) unmap(memory_.exchange(memory));
  }
  bool give_up() { return unmap(memory_.exchange(nullptr)); }

 private:
  static constexpr std::size_t bytes = std::size_t{2} << 20;
  static bool unmap(void* memory) { return memory != nullptr && munmap(memory, bytes) == 0; }
  std::atomic<void*> memory_ = nullptr;
};

constinit EmergencyReserve emergency_reserve;

/// The scope in which the table and the cache allocate and free for themselves. It keeps errno, as free must.
class Bookkeeping {
 public:
  Bookkeeping() { ++thread_state.depth; }
  Bookkeeping(const Bookkeeping&) = delete;
  ~Bookkeeping() {
    --thread_state.depth;
    thread_state.holds_host_lock = held_;
    errno = error_;
  }

 private:
  bool held_ = std::exchange(thread_state.holds_host_lock, true);
  int error_ = errno;
};

// A call shows it. Addresses do not: a program that is not position-independent has its own for malloc.
bool is_malloc_ours() {
  const auto program_malloc = reinterpret_cast<void* (*)(std::size_t)>(real_dlsym()(RTLD_DEFAULT, "malloc"));
  const auto program_free = reinterpret_cast<void (*)(void*)>(real_dlsym()(RTLD_DEFAULT, "free"));
  const std::size_t before = thread_state.uncached_bytes;
  program_free(program_malloc(1));
  return thread_state.uncached_bytes != before;
}

std::string file_of(const void* function) {
  Dl_info object{};
  return dladdr(function, &object) != 0 ? object.dli_fname : "";
}

}  // namespace

constinit AddressFilter Host::filter;
constinit std::atomic<Host*> Host::instance_ = nullptr;

void Host::start() {
  const auto refuse = [](const void* function, const char* advice) {
    if (mode().caches)
      say("leaves host memory alone, because the program's malloc is in " + detail::quote(file_of(function)) +
          advice);
  };
  const std::string c_library = file_of(real_dlsym()(RTLD_NEXT, "gnu_get_libc_version"));
  if (!is_malloc_ours()) {
    const void* const program_malloc = real_dlsym()(RTLD_DEFAULT, "malloc");
    return refuse(program_malloc,
                  file_of(program_malloc) != c_library
                      ? ""
                      : ", which was loaded first; CUDA may be out of reach too. Link the program "
                        "itself with Stiva::autopool, or start it with `stiva autopool`");
  }
  // Another allocator has a cache of its own, or is a sanitizer that must see each free.
  const auto* const next_malloc = reinterpret_cast<const void*>(next_allocator().malloc);
  const bool is_glibc = file_of(next_malloc) == c_library;
  if (!is_glibc) refuse(next_malloc, "");

  static detail::Immortal<Host> host(mode().caches && is_glibc);
  emergency_reserve.fill();
  instance_.store(&*host, std::memory_order_release);
  pthread_atfork(before_fork, after_fork, [] {
    if (Cache* const inherited = instance()->cache()) inherited->restart_counts();
    after_fork();
  });
}

Host::Host(bool caches) {
  if (caches) cache_.emplace(table_);
}

void Host::before_fork() {
  // Other libraries' handlers run while the locks are held, and may allocate.
  ++thread_state.depth;
  thread_state.holds_host_lock = true;
  if (Cache* const own = instance()->cache()) own->mutex().lock();
  instance()->table_.mutex().lock();
}

void Host::after_fork() {
  instance()->table_.mutex().unlock();
  if (Cache* const own = instance()->cache()) own->mutex().unlock();
  thread_state.holds_host_lock = false;
  --thread_state.depth;
}

void* Host::take(Call& call, std::size_t bytes) {
  if (!cache_ || bytes > Cache::largest_request) return nullptr;
  const Cache::Loan loan = [&] {
    const Bookkeeping scope;
    return cache_->take(bytes);
  }();
  if (loan.memory != nullptr)
    call.report(Allocation{"Host", MemoryKind::Host, bytes}.allocation_event(loan.memory, loan.is_hit));
  return loan.memory;
}

void Host::watch(Call& call, void* memory, std::size_t bytes) {
  if (!call.is_watched()) return;
  const Allocation allocation{"Host", MemoryKind::Host, bytes};
  if (memory != nullptr) restore(memory, allocation);
  call.report(allocation.allocation_event(memory, false));
}

void Host::restore(void* memory, const Allocation& allocation) {
  const Bookkeeping scope;
  table_.add(memory, {allocation.space, allocation.kind, allocation.bytes});
}

std::optional<Allocation> Host::end(void* memory) {
  const std::optional<Allocation> allocation = table_.end(memory);
  if (!allocation || allocation->cache == nullptr) return allocation;
  if (allocation->is_freed) {
    say("stops the program, which has freed a block of " + detail::format_size(allocation->bytes) + " twice");
    std::abort();
  }
  // A library that is bound to the C library's free can end a loan unseen. The address is then another
  // block's.
  if (malloc_usable_size(memory) >= allocation->block_size) return allocation;
  allocation->cache->abandon(memory);
  return std::nullopt;
}

void Host::free(Call& call, void* memory) {
  std::optional<Allocation> allocation;
  {
    const Bookkeeping scope;
    allocation = end(memory);
    if (allocation && allocation->cache != nullptr)
      allocation->cache->release(memory);
    else
      next_allocator().free(memory);
  }
  if (allocation) call.report(allocation->free_event(memory, true, allocation->cache != nullptr));
}

std::optional<Allocation> Host::disown(void* memory) {
  const Bookkeeping scope;
  const std::optional<Allocation> allocation = end(memory);
  if (allocation && allocation->cache != nullptr) allocation->cache->abandon(memory);
  return allocation;
}

bool Host::make_room() {
  if (thread_state.holds_host_lock) return emergency_reserve.give_up();
  const Bookkeeping scope;
  return cache_ && cache_->trim();
}

void Host::give_way_to_growth() {
  if (!cache_ || cache_->idle_bytes() == 0 || thread_state.holds_host_lock) return;
  const Bookkeeping scope;
  // Only a new high counts, so that a loop which allocates and frees small blocks keeps its large ones.
  const std::size_t resident = resident_bytes();
  if (resident < resident_at_last_trim_ + growth_that_trims) return;
  resident_at_last_trim_ = resident;
  cache_->trim();
}

int Host::HostCache::allocate_block(void** memory, std::size_t bytes) {
  emergency_reserve.fill();
  return next_allocator().posix_memalign(memory, Host::alignment, bytes);
}

void Host::HostCache::free_block(void* memory) { next_allocator().free(memory); }

std::size_t Host::HostCache::available_bytes() { return available_host_bytes(); }

}  // namespace stiva::autopool
