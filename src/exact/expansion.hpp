// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/compiler.hpp>
#include <stiva/detail/exact/terms.hpp>

#include "exact/strict_math.hpp"

namespace stiva::detail::exact {

/// An exact sum in a few doubles, each of which takes the rounding errors of the one before it.
template <int Count>
struct Expansion {
  double parts[Count] = {};

  /// Returns false, and leaves the parts useless, if they cannot hold the new sum. Overflow, infinity and NaN
  /// need no test of their own: each makes the error that reaches the last part a NaN.
  KOKKOS_FORCEINLINE_FUNCTION bool try_add(double x) {
    for (int i = 0; i + 1 < Count; ++i) {
      const double sum = parts[i] + x;
      const double taken = sum - parts[i];
      x = (parts[i] - (sum - taken)) + (x - taken);
      parts[i] = sum;
    }
    const double before = parts[Count - 1];
    const double after = parts[Count - 1] = before + x;
    // Taking away the larger addend never rounds.
    return after - before == x && after - x == before;
  }

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void spill(Sink& sink) const {
    STIVA_DETAIL_UNROLL
    for (int i = 0; i < Count; ++i) add_number(sink, parts_of(parts[i]));
  }
};

/// A flush-to-zero flag would lose such a float on its way to a double.
KOKKOS_FORCEINLINE_FUNCTION bool is_subnormal(float x) {
  return (Kokkos::bit_cast<std::uint32_t>(x) << 1) - 1 < 2 * Format<float>::smallest_normal - 1;
}

// What one device thread keeps in registers. `batch` elements are loaded at a time.

template <Real T>
struct NumberSum {
  using value_type = T;
  static constexpr bool reads_y = false;
  static constexpr int batch = 64 / sizeof(T);

  Expansion<std::is_same_v<T, float> ? 2 : 3> numbers;

  KOKKOS_FORCEINLINE_FUNCTION bool try_add(T x, T /*y*/) {
    const bool fits = numbers.try_add(x);
    if constexpr (std::is_same_v<T, float>) return fits && !is_subnormal(x);
    return fits;
  }

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void spill(Sink& sink) const {
    numbers.spill(sink);
  }
};

template <Real T>
struct ProductSum {
  using value_type = T;
  static constexpr bool reads_y = true;
  static constexpr int batch = 8;

  Expansion<3> products;
  Expansion<3> errors;  ///< stays zero for floats

  KOKKOS_FORCEINLINE_FUNCTION bool try_add(T x, T y) {
    // Unlike a multiplication, this cannot be contracted with the addition that follows.
    const double product = Kokkos::fma(double{x}, double{y}, 0.0);
    const bool fits = products.try_add(product);
    if constexpr (std::is_same_v<T, float>) {
      return fits && !is_subnormal(x) && !is_subnormal(y);
    } else {
      const bool error_is_a_double = Kokkos::abs(product) >= 0x1p-968 || x == 0 || y == 0;
      return errors.try_add(Kokkos::fma(x, y, -product)) && fits && error_is_a_double;
    }
  }

  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void spill(Sink& sink) const {
    products.spill(sink);
    if constexpr (std::is_same_v<T, double>) errors.spill(sink);
  }
};

}  // namespace stiva::detail::exact
