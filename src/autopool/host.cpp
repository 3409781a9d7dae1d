// SPDX-License-Identifier: Apache-2.0
#include "autopool/host.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <memory>

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <stiva/detail/support/text.hpp>

#include "autopool/host_memory.hpp"
#include "autopool/mode.hpp"
#include "autopool/saturating.hpp"
#include "autopool/symbols.hpp"

namespace stiva::autopool {
namespace {

int trim_heap(std::size_t kept) {
  const auto next = reinterpret_cast<int (*)(std::size_t)>(real_dlsym()(RTLD_NEXT, "malloc_trim"));
  return next != nullptr ? next(kept) : 0;
}

/// A trim interrupts every thread once for each hole in malloc's heap, and small Views then fault the pages
/// back in. A few MiB are not worth that.
bool is_heap_worth_trimming() {
#if __GLIBC_PREREQ(2, 33)
  return mallinfo2().fordblks > BlockCache::slack / 8;
#else
  return true;
#endif
}

/// The start of a block's mapping. The program's memory follows, and then two pages that nothing touches.
struct alignas(host_alignment) Header {
  static Header* of(const void* memory) { return static_cast<Header*>(const_cast<void*>(memory)) - 1; }
  static std::size_t mapped_bytes(std::size_t block_size) { return block_size + 2 * getpagesize(); }

  std::uintptr_t expected_mark() const { return ~reinterpret_cast<std::uintptr_t>(this); }

  /// False if the program has left an mprotect, madvise, mlock, mbind or mmap on its memory. Any of those
  /// splits the mapping ahead of the untouched pages, and mremap refuses a split range with EFAULT. An
  /// unsplit one fails with ENOMEM, as the last page is in the way, so nothing is ever remapped. This is a
  /// raw system call, because MPI hooks the C library's mremap and would drop the block's registration.
  bool is_unchanged() const {
    const std::size_t mapped = mapped_bytes(size);
    return syscall(SYS_mremap, this, mapped - getpagesize(), mapped, 0) == -1 && errno == ENOMEM;
  }

  std::size_t size;  ///< with the header
  std::size_t is_lent;
  char unused[host_alignment - 3 * sizeof(std::size_t)];
  /// Lies where malloc keeps a chunk's size, and is never a valid size. So malloc's memory is never mistaken
  /// for a block, and free() refuses a block.
  std::uintptr_t mark;
};

class HostCache final : public BlockCache {
 public:
  HostCache() : BlockCache(setting().value_or(SIZE_MAX)) {}

  void release_block(Header* block) noexcept {
    try {
      if (has_grown_.exchange(false)) measure_program();  // by now it has touched the new block
      // Memory from malloc cannot use idle blocks, so at any moment these may add to the program's peak.
      if (block->is_unchanged() && release(block, has_setting_ ? SIZE_MAX : program_peak_ / 2 + slack))
        return;
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): unmapping needs no memory
    }
    abandon(block);
    free_block(block, block->size);
  }

  const pid_t process = getpid();

 private:
  static std::optional<std::size_t> setting() { return mode().idle.find("Host"); }

  void* allocate_block(std::size_t bytes) override {
    expect_growth(bytes);
    constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    return as_block(mmap(nullptr, Header::mapped_bytes(bytes), PROT_READ | PROT_WRITE, flags, -1, 0), bytes);
  }

  bool can_grow_blocks() const override { return true; }

  /// The block keeps its pages, and touching new ones is most of the cost of a miss. This is the C library's
  /// mremap, so that MPI's hooks drop the block's registration.
  void* grow_block(void* block, std::size_t old_bytes, std::size_t bytes) override {
    expect_growth(bytes - old_bytes);
    const std::size_t mapped = Header::mapped_bytes(bytes);
    return as_block(mremap(block, Header::mapped_bytes(old_bytes), mapped, MREMAP_MAYMOVE), bytes);
  }

  static void* as_block(void* mapping, std::size_t bytes) {
    if (mapping == MAP_FAILED) return nullptr;
    auto* const header = static_cast<Header*>(mapping);
    header->size = bytes;
    header->mark = header->expected_mark();
    return mapping;
  }

  void free_block(void* block, std::size_t bytes) override { munmap(block, Header::mapped_bytes(bytes)); }

  std::size_t available_bytes() override { return available_host_bytes(); }
  std::size_t idle_share(std::size_t spare) const override { return host_idle_share(spare); }

  /// Reading the program's size costs as much as a small miss, so it is done once for several.
  void expect_growth(std::size_t bytes) {
    constexpr std::size_t measuring_interval = std::size_t{4} << 20;
    if (bytes_since_measuring_.fetch_add(bytes) + bytes < measuring_interval) return;
    bytes_since_measuring_ = 0;
    measure_program();
    has_grown_ = true;
  }

  /// The program's own size is what is resident, less what the cache holds beyond the requests.
  void measure_program() {
    const Figures now = figures();
    const std::size_t own = saturating_sub(resident_bytes(), now.held - now.in_use);
    program_peak_ = std::max(program_peak_.load(), own);
    // Without autopool, Views would fill the holes in malloc's heap. Free those as the program grows.
    if (own < next_heap_trim_) return;
    next_heap_trim_ = own + own / 8 + slack / 4;
    if (is_heap_worth_trimming()) trim_heap(0);
  }

  bool has_setting_ = setting().has_value();
  std::atomic<bool> has_grown_ = false;
  std::atomic<std::size_t> bytes_since_measuring_ = 0;
  std::atomic<std::size_t> program_peak_ = 0;
  std::atomic<std::size_t> next_heap_trim_ = slack / 2;
};

constinit std::atomic<HostCache*> current_host_cache = nullptr;

/// Null if the host is not cached. A forked child makes a cache of its own at its first call. So autopool
/// holds no lock across a fork, which could deadlock with other libraries' fork handlers, and those may
/// allocate before autopool's handler has run.
HostCache* host_cache() noexcept {
  HostCache* cache = current_host_cache.load(std::memory_order_acquire);
  if (cache == nullptr || cache->process == getpid()) return cache;
  std::unique_ptr<HostCache> own(new (std::nothrow) HostCache);
  if (own == nullptr) return nullptr;
  if (!current_host_cache.compare_exchange_strong(cache, own.get())) return cache;
  cache->close_inherited();
  return own.release();
}

}  // namespace

void start_caching_host() { current_host_cache = new HostCache; }

bool caches_host() { return current_host_cache.load(std::memory_order_relaxed) != nullptr; }

BlockCache::Loan take_host_block(std::size_t bytes) noexcept try {
  HostCache* const cache = host_cache();
  if (cache == nullptr || bytes > BlockCache::largest_request) return {};
  const std::size_t page = getpagesize();
  const BlockCache::Loan loan = cache->take((sizeof(Header) + bytes + page - 1) / page * page);
  if (loan.memory == nullptr) return {};
  auto* const header = static_cast<Header*>(loan.memory);
  header->is_lent = 1;
  if (mode().check) std::fill_n(reinterpret_cast<std::uint32_t*>(header + 1), bytes / 4, poison_word);
  return {header + 1, loan.is_hit};
} catch (const std::bad_alloc&) {
  return {};
}

bool is_host_block(const void* memory) {
  // At this offset the mark is in the same page as `memory`, so it is safe to read whoever allocated that.
  return reinterpret_cast<std::uintptr_t>(memory) % 4096 == sizeof(Header) && caches_host() &&
         Header::of(memory)->mark == Header::of(memory)->expected_mark();
}

void release_host_block(void* memory) noexcept {
  Header* const block = Header::of(memory);
  if (block->is_lent == 0) {
    say("stops the program, which has freed a block of " + detail::format_size(block->size) + " twice");
    std::abort();
  }
  block->is_lent = 0;
  const int error = errno;
  if (HostCache* const cache = host_cache())
    cache->release_block(block);
  else
    munmap(block, Header::mapped_bytes(block->size));
  errno = error;
}

std::size_t trim_host() noexcept {
  HostCache* const cache = host_cache();
  return cache != nullptr ? cache->trim() : 0;
}

void unmap_inherited_host_blocks() {
  HostCache* const cache = current_host_cache;
  if (cache != nullptr && cache->process != getpid()) cache->close_inherited();
}

BlockCache::Figures host_figures() {
  HostCache* const cache = host_cache();
  return cache != nullptr ? cache->figures() : BlockCache::Figures{};
}

STIVA_AUTOPOOL_EXPORT int malloc_trim(std::size_t kept) noexcept {
  const bool has_freed = trim_host() > 0;
  return trim_heap(kept) != 0 || has_freed ? 1 : 0;
}

}  // namespace stiva::autopool
