// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>

#include "support/vectors.hpp"

// cuBLAS, cuSPARSE and Kokkos Kernels on the default instance. Each function sets one up; a call of what it
// returns delivers the value to the host.
namespace stiva::perf {

#ifdef KOKKOS_ENABLE_CUDA
inline constexpr bool has_cublas = true;
#else
inline constexpr bool has_cublas = false;
#endif

#if defined(KOKKOS_ENABLE_CUDA)
std::function<double()> cublas_dot(const Vector& x, const Vector& y);
std::function<double()> cublas_norm2(const Vector& x);
// These leave their results on the device, and wait.
/// Of each column of `a`, which is in LayoutLeft, with x.
std::function<void()> cublas_dots(const Vector& a, const Vector& x, const Kokkos::View<double*>& out);
/// y = a x, for a square matrix of compressed rows.
std::function<void()> cusparse_product(const Kokkos::View<int*>& offsets, const Kokkos::View<int*>& columns,
                                       const Vector& a, const Vector& x, const Kokkos::View<double*>& y);
#elif defined(STIVA_PERF_HAS_KOKKOS_KERNELS)
std::function<double()> kernels_dot(const Vector& x, const Vector& y);
std::function<double()> kernels_norm1(const Vector& x);
std::function<double()> kernels_norm2(const Vector& x);
std::function<double()> kernels_norm_inf(const Vector& x);
#endif

}  // namespace stiva::perf
