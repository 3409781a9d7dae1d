// SPDX-License-Identifier: Apache-2.0
#pragma once

// Turns numbers and products into base-2^32 digits. Everything here is integer arithmetic, which no
// floating-point flag, rounding mode or flush-to-zero setting can change.

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/exact/format.hpp>

namespace stiva::detail::exact {

inline constexpr int digit_bits = 32;
/// The lowest digit counts in units of the smallest product of two doubles.
inline constexpr int lowest_exponent = -2148;
/// Reaches 2^92 times the largest product.
inline constexpr int digit_count = 134;

/// A sum's words are its digits and then these. A NaN counts as both infinities.
inline constexpr int positive_infinities = digit_count;
inline constexpr int negative_infinities = digit_count + 1;
inline constexpr int word_count = digit_count + 2;

/// The magnitude of `Count` digits, least significant first, to be added from word `first` on.
template <int Count>
struct Term {
  int first;
  bool is_negative;
  std::uint32_t digits[Count];
};

/// If finite, the number is significand * 2^exponent. If not, the significand is zero for an infinity.
struct Parts {
  std::uint64_t significand;
  int exponent;
  bool is_negative;
  bool is_finite;
};

template <Real T>
KOKKOS_FORCEINLINE_FUNCTION Parts parts_of(T x) {
  using F = Format<T>;
  const auto bits = Kokkos::bit_cast<typename F::Bits>(x);
  const int field = static_cast<int>((bits & F::infinity) >> (F::precision - 1));
  const bool is_finite = field != 2 * F::max_exponent + 1;
  const typename F::Bits hidden_bit = field != 0 && is_finite ? F::smallest_normal : 0;
  return {(bits & (F::smallest_normal - 1)) | hidden_bit,
          (field == 0 ? 1 : field) - F::max_exponent - (F::precision - 1), (bits & F::sign) != 0, is_finite};
}

KOKKOS_FORCEINLINE_FUNCTION std::uint32_t low_half(std::uint64_t x) { return static_cast<std::uint32_t>(x); }
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t high_half(std::uint64_t x) { return low_half(x >> digit_bits); }

/// The term for the number that `digits` spell, times 2^exponent.
template <int Count>
KOKKOS_FORCEINLINE_FUNCTION Term<Count + 1> scaled(const std::uint32_t (&digits)[Count], int exponent,
                                                   bool is_negative) {
  const auto position = static_cast<unsigned>(exponent - lowest_exponent);
  Term<Count + 1> term{static_cast<int>(position / digit_bits), is_negative, {}};
  for (int i = 0; i < Count; ++i) {
    const std::uint64_t shifted = std::uint64_t{digits[i]} << (position % digit_bits);
    term.digits[i] |= low_half(shifted);
    term.digits[i + 1] = high_half(shifted);
  }
  return term;
}

KOKKOS_FORCEINLINE_FUNCTION Term<3> scaled(std::uint64_t magnitude, int exponent, bool is_negative) {
  const std::uint32_t digits[] = {low_half(magnitude), high_half(magnitude)};
  return scaled(digits, exponent, is_negative);
}

template <std::integral T>
KOKKOS_FORCEINLINE_FUNCTION Term<3> scaled_integer(T x, int exponent) {
  const auto bits = static_cast<std::uint64_t>(x);
  if constexpr (std::is_signed_v<T>) {
    if (x < 0) return scaled(0 - bits, exponent, true);
  }
  return scaled(bits, exponent, false);
}

// A sink has add(Term<Count>) and mark(word), which makes one of the two words for infinities positive.

template <class Sink>
KOKKOS_FORCEINLINE_FUNCTION void add_non_finite(Sink& sink, bool is_nan, bool is_negative) {
  if (is_nan || !is_negative) sink.mark(positive_infinities);
  if (is_nan || is_negative) sink.mark(negative_infinities);
}

template <class Sink>
KOKKOS_FORCEINLINE_FUNCTION void add_number(Sink& sink, const Parts& x) {
  if (!x.is_finite) {
    add_non_finite(sink, x.significand != 0, x.is_negative);
  } else if (x.significand != 0) {
    sink.add(scaled(x.significand, x.exponent, x.is_negative));
  }
}

KOKKOS_FORCEINLINE_FUNCTION bool turns_infinity_to_nan(const Parts& factor) {
  return factor.is_finite ? factor.significand == 0 : factor.significand != 0;
}

template <class Sink>
KOKKOS_FORCEINLINE_FUNCTION void add_product(Sink& sink, const Parts& x, const Parts& y) {
  const bool is_negative = x.is_negative != y.is_negative;
  if (!x.is_finite || !y.is_finite) {
    add_non_finite(sink, turns_infinity_to_nan(x) || turns_infinity_to_nan(y), is_negative);
  } else if (x.significand != 0 && y.significand != 0) {
    const std::uint64_t x0 = low_half(x.significand), x1 = high_half(x.significand);
    const std::uint64_t y0 = low_half(y.significand), y1 = high_half(y.significand);
    const std::uint64_t low = x0 * y0;
    const std::uint64_t middle = x0 * y1 + x1 * y0 + high_half(low);  // x1 and y1 have 21 bits
    const std::uint64_t high = x1 * y1 + high_half(middle);
    const std::uint32_t digits[] = {low_half(low), low_half(middle), low_half(high), high_half(high)};
    sink.add(scaled(digits, x.exponent + y.exponent, is_negative));
  }
}

}  // namespace stiva::detail::exact
