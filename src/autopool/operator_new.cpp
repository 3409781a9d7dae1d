// SPDX-License-Identifier: Apache-2.0
// Kokkos takes all host memory from one form of operator new: aligned, nothrow, and not for arrays. Only that
// form is cached. The other four here may be paired with it or with each other, so they come as a set.
#include "autopool/operator_new.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>

#include <dlfcn.h>

#include <stiva/detail/support/text.hpp>

#include "autopool/call_scope.hpp"
#include "autopool/host.hpp"
#include "autopool/mode.hpp"
#include "autopool/symbols.hpp"

namespace stiva::autopool {
namespace {

using std::align_val_t;
using std::nothrow_t;

enum Form { nothrow_new, throwing_new, nothrow_delete, plain_delete, sized_delete };
constexpr std::array form_names{"_ZnwmSt11align_val_tRKSt9nothrow_t", "_ZnwmSt11align_val_t",
                                "_ZdlPvSt11align_val_tRKSt9nothrow_t", "_ZdlPvSt11align_val_t",
                                "_ZdlPvmSt11align_val_t"};

/// The operator that the program would call without this library. Null if the C++ library is linked
/// statically. All are found at once, so that a library which is loaded later cannot get only some of them.
void* next_operator(Form form) {
  static constinit std::array<std::atomic<void*>, form_names.size()> addresses{};
  static constinit std::atomic<bool> are_known = false;
  if (!are_known.load(std::memory_order_acquire)) [[unlikely]] {
    for (std::size_t i = 0; i < addresses.size(); ++i)
      addresses[i] = Symbol("libstdc++.so", form_names[i], Search::Next).address();
    are_known = true;
  }
  return addresses[form].load(std::memory_order_relaxed);
}

void* allocate_from_heap(std::size_t bytes, align_val_t alignment) {
  void* memory = nullptr;
  const std::size_t least = std::max(static_cast<std::size_t>(alignment), sizeof(void*));
  return posix_memalign(&memory, least, std::max<std::size_t>(bytes, 1)) == 0 ? memory : nullptr;
}

void* allocate_from_next(std::size_t bytes, align_val_t alignment) {
  auto* const next =
      reinterpret_cast<void* (*)(std::size_t, align_val_t, const nothrow_t&)>(next_operator(nothrow_new));
  return next != nullptr ? next(bytes, alignment, nothrow_t{}) : allocate_from_heap(bytes, alignment);
}

/// A lock-free filter of the addresses whose allocation was reported to the profiler. Flags are never
/// cleared, so a few frees of small allocations are reported too, and the profiler ignores them.
std::atomic<bool>& may_be_watched(const void* memory) {
  static constinit std::array<std::atomic<bool>, 65521> flags{};
  return flags[reinterpret_cast<std::uintptr_t>(memory) % flags.size()];
}

void* allocate_large(std::size_t bytes, align_val_t alignment) {
  const CallScope scope("operator new");
  BlockCache::Loan loan;
  if (scope.is_outermost() && alignment <= align_val_t{host_alignment}) loan = take_host_block(bytes);
  if (loan.memory == nullptr) loan.memory = allocate_from_next(bytes, alignment);
  if (scope.is_watched()) may_be_watched(loan.memory) = true;
  scope.report_allocation("Host", MemoryKind::Host, loan.memory, bytes, loan.is_hit);
  return loan.memory;
}

template <class Function, class... Arguments>
void deallocate(Form form, void* memory, const Arguments&... arguments) {
  const bool is_cached = is_host_block(memory);
  const auto free_by_next = [&] {
    Function* const next = reinterpret_cast<Function*>(next_operator(form));
    next != nullptr ? next(memory, arguments...) : std::free(memory);
  };
  if (!is_cached && (call_hook.load(std::memory_order_relaxed) == nullptr || !may_be_watched(memory)))
    return free_by_next();
  const CallScope scope("operator delete");
  is_cached ? release_host_block(memory) : free_by_next();
  scope.report_free("Host", MemoryKind::Host, memory, true, is_cached);
}

/// The file with the first of these operators that the program finds ahead of this library's. Empty if none.
std::string file_in_front() {
  const std::string own = file_of(reinterpret_cast<void*>(&start_host));
  for (const char* name : form_names)
    if (std::string file = file_of(real_dlsym()(RTLD_DEFAULT, name)); file != own) return file;
  return {};
}

}  // namespace

bool sees_operator_new() { return file_in_front().empty(); }

void start_host() {
  // The C++ library is the one with std::get_new_handler. Python may not have loaded one yet.
  const auto is_cxx_library = [](void* scope, const std::string& file) {
    return file == file_of(real_dlsym()(scope, "_ZSt15get_new_handlerv"));
  };
  const std::string refusal = "leaves host memory alone, because the program's operator new is in ";
  const std::string in_front = file_in_front();
  const std::string next = file_of(real_dlsym()(RTLD_NEXT, form_names[throwing_new]));
  if (!in_front.empty())
    say(refusal + detail::quote(in_front) +
        (is_cxx_library(RTLD_DEFAULT, in_front)
             ? ", which was loaded first; CUDA may be out of reach too. Link the program itself with "
               "Stiva::autopool, or start it with `stiva autopool`"
             : ""));
  else if (!is_cxx_library(RTLD_NEXT, next))  // one with a cache of its own, or that must see each free
    say(refusal + detail::quote(next));
  else
    start_caching_host();
  dlerror();  // clears the error, which the program must not see
}

}  // namespace stiva::autopool

using namespace stiva::autopool;

void* operator new(std::size_t bytes, align_val_t alignment, const nothrow_t&) noexcept {
  if (bytes >= smallest_host_allocation) return allocate_large(bytes, alignment);
  void* const memory = allocate_from_next(bytes, alignment);
  return memory != nullptr || trim_host() == 0 ? memory : allocate_from_next(bytes, alignment);
}

// The program's exception passes through here, so this has no destructor to run: that would take this
// library's own copy of the unwinder.
void* operator new(std::size_t bytes, align_val_t alignment) {
  if (auto* const next = reinterpret_cast<void* (*)(std::size_t, align_val_t)>(next_operator(throwing_new)))
    return next(bytes, alignment);
  if (void* const memory = allocate_from_heap(bytes, alignment)) return memory;
  // That copy cannot throw into the program either.
  say("stops the program, whose operator new has found no " + stiva::detail::format_size(bytes));
  std::abort();
}

void operator delete(void* memory, align_val_t alignment, const nothrow_t& tag) noexcept {
  deallocate<void(void*, align_val_t, const nothrow_t&)>(nothrow_delete, memory, alignment, tag);
}

void operator delete(void* memory, align_val_t alignment) noexcept {
  deallocate<void(void*, align_val_t)>(plain_delete, memory, alignment);
}

void operator delete(void* memory, std::size_t bytes, align_val_t alignment) noexcept {
  deallocate<void(void*, std::size_t, align_val_t)>(sized_delete, memory, bytes, alignment);
}
