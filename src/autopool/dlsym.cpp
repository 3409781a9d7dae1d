// SPDX-License-Identifier: Apache-2.0
// The CUDA runtime, shared or static, opens the driver with dlopen and asks dlsym for its entry point. So the
// only place that is beneath every copy of the runtime, cuSPARSE's included, is dlsym itself.
#include <cstring>

#include <dlfcn.h>

#include "autopool/wrappers.hpp"

namespace stiva::autopool {
namespace {

const Wrapper* wrapper_named(const char* name) {
  // A sanitizer calls dlsym before its own strcmp works.
  const bool is_cuda = name[0] == 'c' && name[1] == 'u' && name[2] >= 'A' && name[2] <= 'Z';
  const bool is_hip = name[0] == 'h' && name[1] == 'i' && name[2] == 'p';
  if (!is_cuda && !is_hip) return nullptr;
  for (const Wrapper& wrapper : wrappers())
    if (std::strcmp(wrapper.next->name(), name) == 0) return &wrapper;
  return nullptr;
}

/// dlsym must return the driver's own function for these. UCX looks them up to patch their code, and so keeps
/// a block's registration until the driver itself frees it. The CUDA runtime still reaches the cache, since
/// it and NCCL get them from cuGetProcAddress. Memory from a cuMemAlloc that dlsym found is not cached.
bool must_be_the_drivers(std::string_view name) {
  return name.starts_with("cuMemAlloc") || name.starts_with("cuMemHostAlloc") ||
         name.starts_with("cuMemFree");
}

/// Fails as dlsym does, so that a program does not take this library for a GPU's.
void* find_nothing(void* /*handle*/, const char* name) {
  void* volatile result = real_dlsym()(RTLD_NEXT, name);  // no tail call: RTLD_NEXT means after the caller
  return result;
}

void* find_in_library(void* handle, const char* name) {
  const Wrapper& wrapper = *wrapper_named(name);
  const bool exists = wrapper.next->address() != nullptr;
  void* const real = wrapper.real->address();
  void* const found = real_dlsym()(handle, name);
  if (!exists) return found == wrapper.around_next ? find_nothing(handle, name) : found;
  return found != nullptr && found == real && !must_be_the_drivers(name) ? wrapper.around_real : found;
}

}  // namespace

/// The function that answers a call of dlsym.
extern "C" [[gnu::used, gnu::visibility("hidden")]] Dlsym stiva_autopool_choose_dlsym(void* handle,
                                                                                      const char* name) {
  const Wrapper* const wrapper = wrapper_named(name);
  if (wrapper == nullptr) return real_dlsym();
  if (handle != RTLD_DEFAULT && handle != RTLD_NEXT) return find_in_library;
  return wrapper->next->address() != nullptr ? real_dlsym() : find_nothing;
}

}  // namespace stiva::autopool

// What dlsym finds depends on the address that it returns to. So this must jump to the answer and not call
// it, which C++ cannot promise.
#if defined(__x86_64__)
asm(R"(
  .pushsection .text
  .globl dlsym
  .type dlsym, @function
dlsym:
  .cfi_startproc
  endbr64
  sub $24, %rsp
  .cfi_adjust_cfa_offset 24
  mov %rdi, (%rsp)
  mov %rsi, 8(%rsp)
  call stiva_autopool_choose_dlsym
  mov (%rsp), %rdi
  mov 8(%rsp), %rsi
  add $24, %rsp
  .cfi_adjust_cfa_offset -24
  jmp *%rax
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");
#elif defined(__aarch64__)
asm(R"(
  .pushsection .text
  .balign 4
  .globl dlsym
  .type dlsym, %function
dlsym:
  .cfi_startproc
  hint 34  // bti c
  stp x29, x30, [sp, -32]!
  .cfi_adjust_cfa_offset 32
  .cfi_rel_offset x29, 0
  .cfi_rel_offset x30, 8
  stp x0, x1, [sp, 16]
  bl stiva_autopool_choose_dlsym
  mov x16, x0
  ldp x0, x1, [sp, 16]
  ldp x29, x30, [sp], 32
  .cfi_adjust_cfa_offset -32
  .cfi_restore x29
  .cfi_restore x30
  br x16
  .cfi_endproc
  .size dlsym, . - dlsym
  .popsection
)");
#endif
