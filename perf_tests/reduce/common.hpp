// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <string>

#include <Kokkos_Core.hpp>

#include <stiva/reduce.hpp>

#include "libraries.hpp"
#include "support/backend.hpp"

namespace stiva::perf {

using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;

/// Far out of any cache.
inline constexpr int log2_large = on_gpu ? 28 : 26;
inline constexpr std::int64_t large = std::int64_t{1} << log2_large;
inline const Target share_of_limit = at_least(on_gpu ? 0.85 : 0.7);

inline const Target no_slower = at_least(0.97);

KOKKOS_INLINE_FUNCTION std::uint32_t mixed(std::uint64_t n) {
  n *= 0x9E3779B97F4A7C15U;
  return static_cast<std::uint32_t>((n ^ n >> 29) * 0xBF58476D1CE4E5B9U >> 32);
}

inline std::string power_name(int log2) { return "2^" + std::to_string(log2); }

/// Scattered ones and minus ones: every order of additions, and of multiplications, gives the same result.
template <class T>
Kokkos::View<T*> signs(std::int64_t count) {
  const Kokkos::View<T*> x(Kokkos::view_alloc("x", Kokkos::WithoutInitializing), count);
  Kokkos::parallel_for(
      "signs", Range(0, count), KOKKOS_LAMBDA(std::int64_t i) { x(i) = mixed(i) >> 31 ? T(1) : T(-1); });
  Kokkos::fence();
  return x;
}

template <class T>
T kokkos_sum(const Kokkos::View<T*>& x) {
  T total = 0;
  Kokkos::parallel_reduce("plain", x.size(), KOKKOS_LAMBDA(int i, T& partial) { partial += x(i); }, total);
  return total;
}

/// Times both, and checks that they return the same.
template <class Stiva, class Baseline>
void compare_values(benchmark::State& state, Target target, Stiva stiva, Baseline baseline) {
  double ours = 0, theirs = 1;
  compare(state, target, [&] { ours = stiva(); }, [&] { theirs = baseline(); });
  require(state, std::abs(ours - theirs) <= 1e-12 * std::abs(theirs), "the two results differ");
}

template <class T>
bool are_equal(const Kokkos::View<T*>& x, const Kokkos::View<T*>& y) {
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      "check", Range(0, x.size()),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t& count) { count += x(i) != y(i); }, wrong);
  return wrong == 0;
}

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
