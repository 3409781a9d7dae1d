// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include <Kokkos_Core.hpp>

// CUB's algorithms on the default instance, with their storage made once. A call of what each function
// returns runs one, and waits.
namespace stiva::perf {

#ifdef KOKKOS_ENABLE_CUDA
/// Writes straight to pinned memory, which is its fastest way to the host.
template <class T>
std::function<T()> cub_sum(const Kokkos::View<const T*>& x);
/// Into device memory. This one does not wait.
template <class T>
std::function<void()> cub_sum_into(const Kokkos::View<const T*>& x, T* result);
template <class T>
std::function<void()> cub_exclusive_sum(const Kokkos::View<T*>& x, const Kokkos::View<T*>& out);
std::function<void()> cub_segmented_sum(const Kokkos::View<double*>& x, const Kokkos::View<int*>& offsets,
                                        const Kokkos::View<double*>& out);
/// Keeps the positive values, in order.
std::function<void()> cub_select(const Kokkos::View<double*>& x, const Kokkos::View<double*>& out);

struct ByteCopy {
  void* to;
  const void* from;
  std::size_t bytes;
};
std::function<void()> cub_batched_copy(const std::vector<ByteCopy>& copies);
#endif

}  // namespace stiva::perf
