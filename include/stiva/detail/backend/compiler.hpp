// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Kokkos_Core.hpp>

// What differs between compilers.

// On a device an array stays in registers only if every loop over it is unrolled, but unrolling a long loop
// can take minutes to compile.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define STIVA_DETAIL_DEVICE_PASS
#define STIVA_DETAIL_UNROLL _Pragma("unroll")
#define STIVA_DETAIL_NO_UNROLL _Pragma("unroll 1")
#else
#define STIVA_DETAIL_UNROLL
#define STIVA_DETAIL_NO_UNROLL
#endif

// GCC must vectorise a loop over lanes before it unrolls it, and at -O2 would not unroll it at all.
#if !defined(__GNUC__) || defined(__clang__) || defined(__NVCOMPILER) || defined(__CUDA_ARCH__)
#define STIVA_DETAIL_LANE_LOOP
#elif defined(__NVCC__)
// nvcc passes the pragma on, with a warning that it does not know it.
#define STIVA_DETAIL_LANE_LOOP _Pragma("nv_diag_suppress 1675") _Pragma("GCC unroll 4")
#else
#define STIVA_DETAIL_LANE_LOOP _Pragma("GCC unroll 4")
#endif

// First in a block, keeps its floating-point operations in their order. icpx reorders them by default.
#if defined(__clang__) && !defined(__NVCC__)
#define STIVA_DETAIL_KEEP_ORDER _Pragma("clang fp reassociate(off)")
#else
#define STIVA_DETAIL_KEEP_ORDER
#endif

// Whether a function can be compiled for AVX2 in a program that is not.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__AVX2__) && !defined(__NVCOMPILER) && \
    !defined(STIVA_DETAIL_DEVICE_PASS)
#define STIVA_DETAIL_CAN_TARGET_AVX2
#endif

namespace stiva::detail {

/// Orders a kernel's later writes after all that it has seen, for the host too. Kokkos' own fences order them
/// for the device alone. Only a host that polls needs it, and only CUDA's does.
KOKKOS_FORCEINLINE_FUNCTION void release_to_host() {
#ifdef KOKKOS_ENABLE_CUDA
  desul::atomic_thread_fence(desul::MemoryOrderRelease(), desul::MemoryScopeNode());
#endif
}

// For a word that other teams write. On a device Kokkos' atomic load and store are compare-and-swaps, and
// readers of one word would take turns.
template <class Word>
KOKKOS_FORCEINLINE_FUNCTION Word load_relaxed(const Word* word) {
#ifdef STIVA_DETAIL_DEVICE_PASS
  return *static_cast<const volatile Word*>(word);
#else
  return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}
template <class Word>
KOKKOS_FORCEINLINE_FUNCTION void store_relaxed(Word* word, Word value) {
#ifdef STIVA_DETAIL_DEVICE_PASS
  *static_cast<volatile Word*>(word) = value;
#else
  __atomic_store_n(word, value, __ATOMIC_RELAXED);
#endif
}

/// Kokkos::abort, which on SYCL only prints if NDEBUG is defined.
KOKKOS_FORCEINLINE_FUNCTION void stop_program(const char* message) {
#ifdef __SYCL_DEVICE_ONLY__
  __assert_fail(message, " ", 0, " ");
#else
  Kokkos::abort(message);
#endif
}

}  // namespace stiva::detail
