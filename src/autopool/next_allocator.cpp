// SPDX-License-Identifier: Apache-2.0
#include "autopool/next_allocator.hpp"

#include <cerrno>
#include <type_traits>

#include <dlfcn.h>

#include "autopool/symbols.hpp"

namespace stiva::autopool {
namespace {

template <class Function>
void find_next(Function& function, const char* name) {
  function = reinterpret_cast<Function>(real_dlsym()(RTLD_NEXT, name));
}

/// False for a call that dlsym makes meanwhile: before glibc 2.34 it calls calloc, and copes with a failure.
/// There is one thread so far, because starting another allocates.
bool find_next_allocator() {
  static constinit NextAllocator found{};
  static constinit volatile bool is_finding = false;
  if (is_finding) return false;
  is_finding = true;
  find_next(found.malloc, "malloc");
  find_next(found.calloc, "calloc");
  find_next(found.realloc, "realloc");
  find_next(found.memalign, "memalign");
  find_next(found.aligned_alloc, "aligned_alloc");
  find_next(found.posix_memalign, "posix_memalign");
  find_next(found.free, "free");
  known_next_allocator.store(&found, std::memory_order_release);
  return true;
}

template <auto member, class Result, class... Arguments>
Result find_and_call(Arguments... arguments) {
  if (find_next_allocator()) return (next_allocator().*member)(arguments...);
  if constexpr (std::is_same_v<Result, int>)
    return ENOMEM;
  else
    return Result();
}

constexpr NextAllocator before_first_call{
    find_and_call<&NextAllocator::malloc>,        find_and_call<&NextAllocator::calloc>,
    find_and_call<&NextAllocator::realloc>,       find_and_call<&NextAllocator::memalign>,
    find_and_call<&NextAllocator::aligned_alloc>, find_and_call<&NextAllocator::posix_memalign>,
    find_and_call<&NextAllocator::free>};

}  // namespace

constinit std::atomic<const NextAllocator*> known_next_allocator = &before_first_call;

}  // namespace stiva::autopool
