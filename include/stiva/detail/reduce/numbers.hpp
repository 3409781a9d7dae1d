// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/layout/value_types.hpp>

// The types that reductions compute in, and the monoids that they compute with.

namespace stiva::detail::reduction {

template <class T>
inline constexpr bool is_number = std::is_arithmetic_v<T> || is_half<T> || is_complex<T>;

/// What elements are compared as.
template <class T>
using Comparable =
    std::conditional_t<is_half<T>, float, std::conditional_t<std::is_same_v<T, bool>, unsigned char, T>>;

/// What they are added up as.
template <class T>
using SumType = std::conditional_t<
    std::is_integral_v<T>,
    std::conditional_t<std::is_unsigned_v<T> && !std::is_same_v<T, bool>, std::uint64_t, std::int64_t>,
    Comparable<T>>;

template <class T>
struct RealPart {
  using type = T;
};
template <class T>
struct RealPart<Kokkos::complex<T>> {
  using type = T;
};

template <class T>
using Magnitude = typename RealPart<SumType<T>>::type;

/// Double, or long double where the elements are.
template <class T>
using Precise = std::common_type_t<Magnitude<T>, double>;

/// Kokkos' own identities are finite in some versions.
template <class T>
struct Limits {
  using Standard = std::numeric_limits<T>;
  static constexpr T highest = Standard::has_infinity ? Standard::infinity() : Standard::max();
  static constexpr T lowest = Standard::has_infinity ? static_cast<T>(-highest) : Standard::lowest();
  static constexpr T not_a_number = Standard::quiet_NaN();
};

template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool is_nan([[maybe_unused]] T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return x != x;
  } else {
    return false;
  }
}

/// Integer totals wrap round, where signed overflow would be undefined.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

template <class T>
KOKKOS_FORCEINLINE_FUNCTION Magnitude<T> magnitude(const T& x) {
  const auto value = static_cast<SumType<T>>(x);
  if constexpr (is_complex<T>) {
    // hypot(infinity, NaN) is infinity.
    return is_nan(x.real()) || is_nan(x.imag()) ? x.real() + x.imag() : Kokkos::hypot(x.real(), x.imag());
  } else if constexpr (std::is_unsigned_v<T>) {
    return value;
  } else if constexpr (std::is_integral_v<T>) {
    return value < 0 ? static_cast<SumType<T>>(0 - static_cast<std::uint64_t>(value)) : value;
  } else {
    return Kokkos::fabs(value);
  }
}

template <class T>
struct Plus {
  using Value = T;
  KOKKOS_FORCEINLINE_FUNCTION static T identity() { return T(0); }
  KOKKOS_FORCEINLINE_FUNCTION static T combine(const T& a, const T& b) {
    return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
  }
};

template <class T>
struct Times {
  using Value = T;
  KOKKOS_FORCEINLINE_FUNCTION static T identity() { return T(1); }
  KOKKOS_FORCEINLINE_FUNCTION static T combine(const T& a, const T& b) {
    return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
  }
};

template <class T>
struct BitOr {
  using Value = T;
  KOKKOS_FORCEINLINE_FUNCTION static T identity() { return 0; }
  KOKKOS_FORCEINLINE_FUNCTION static T combine(T a, T b) { return a | b; }
};

enum class End { Low, High };

/// The least or the greatest, or NaN if there is one.
template <class T, End Which>
struct Extreme {
  using Value = T;
  KOKKOS_FORCEINLINE_FUNCTION static T identity() {
    return Which == End::Low ? T{Limits<T>::highest} : T{Limits<T>::lowest};
  }
  KOKKOS_FORCEINLINE_FUNCTION static bool is_beyond(T a, T b) { return Which == End::Low ? a < b : b < a; }
  KOKKOS_FORCEINLINE_FUNCTION static T combine(T a, T b) {
    const T further = is_beyond(b, a) ? b : a;
    return is_nan(b) ? b : further;
  }
};

template <class T>
struct LeastIgnoringNan : Extreme<T, End::Low> {
  KOKKOS_FORCEINLINE_FUNCTION static T combine(T a, T b) { return b < a ? b : a; }
};

template <class T>
struct GreatestMagnitude : Extreme<T, End::High> {
  KOKKOS_FORCEINLINE_FUNCTION static T identity() { return 0; }
};

}  // namespace stiva::detail::reduction
