// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include <Kokkos_Core.hpp>

#include "support/backend.hpp"

// The benchmarks' inputs, and a check of their outputs.
namespace stiva::perf {

using Vector = Kokkos::View<const double*>;
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;

/// Far out of any cache.
inline constexpr int log2_large = on_gpu ? 28 : 26;
inline constexpr std::int64_t large = std::int64_t{1} << log2_large;

KOKKOS_INLINE_FUNCTION std::uint32_t mixed(std::uint64_t n) {
  n *= 0x9E3779B97F4A7C15U;
  return static_cast<std::uint32_t>((n ^ n >> 29) * 0xBF58476D1CE4E5B9U >> 32);
}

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
bool are_equal(const Kokkos::View<T*>& x, const Kokkos::View<T*>& y) {
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      "check", Range(0, x.size()),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t& count) { count += x(i) != y(i); }, wrong);
  return wrong == 0;
}

}  // namespace stiva::perf
