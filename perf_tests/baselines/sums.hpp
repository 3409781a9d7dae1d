// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>

#include <stiva/reduce.hpp>

#include "baselines/cub.hpp"
#include "support/vectors.hpp"

// Sums in plain Kokkos, and the memory limit, which the best sum measures.
namespace stiva::perf {

template <class T>
T kokkos_sum(const Kokkos::View<T*>& x) {
  T total = 0;
  Kokkos::parallel_reduce("plain", x.size(), KOKKOS_LAMBDA(int i, T& partial) { partial += x(i); }, total);
  return total;
}

inline double kokkos_dot(const Vector& x, const Vector& y) {
  double total = 0;
  Kokkos::parallel_reduce(
      "plain", x.size(), KOKKOS_LAMBDA(int i, double& partial) { partial += x(i) * y(i); }, total);
  return total;
}

inline const Target share_of_limit = at_least(on_gpu ? 0.85 : 0.7);

/// The limit is the time that `bytes` take at the bandwidth of the best contiguous sum of `x`.
inline void compare_to_limit(benchmark::State& state, Target target, const Vector& x, double bytes,
                             const std::function<void()>& stiva) {
#ifdef KOKKOS_ENABLE_CUDA
  const auto best_sum = cub_sum(x);
#else
  const auto best_sum = [&] { benchmark::DoNotOptimize(sum(Exec(), x)); };
#endif
  compare(state, target, stiva, best_sum, bytes / static_cast<double>(x.size() * sizeof(double)));
}

}  // namespace stiva::perf
