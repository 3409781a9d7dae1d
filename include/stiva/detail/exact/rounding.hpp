// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/compiler.hpp>
#include <stiva/detail/exact/terms.hpp>

namespace stiva::detail::exact {

/// The 64 bits of a magnitude from its leading one, whose weight is 2^exponent. The last is a sticky bit,
/// set if any later bit is. They are zero if the magnitude is.
struct Leading {
  std::uint64_t bits;
  int exponent;
};

/// `sign` times the digits [first, end) must not be negative.
KOKKOS_INLINE_FUNCTION Leading leading_bits(const std::int64_t* words, int first, int end,
                                            std::int64_t sign) {
  struct Window {
    int index;
    std::uint32_t high, middle, low, rest;
  };
  Window now{first - 1, 0, 0, 0, 0};
  Window top = now;
  STIVA_DETAIL_NO_UNROLL
  for (std::int64_t carry = 0; now.index + 1 < end || carry != 0; carry >>= digit_bits) {
    if (now.index + 1 < end) carry += sign * words[now.index + 1];
    now = {now.index + 1, low_half(carry), now.high, now.middle, now.low | now.rest};
    if (now.high != 0) top = now;
  }
  if (top.high == 0) return {0, 0};
  const int shift = Kokkos::countl_zero(top.high);
  const std::uint64_t upper = ((std::uint64_t{top.high} << digit_bits) | top.middle) << shift;
  const std::uint64_t lower = std::uint64_t{top.low} << shift;
  const std::uint64_t sticky = (low_half(lower) | top.rest) != 0 ? 1 : 0;
  return {upper | high_half(lower) | sticky, lowest_exponent + (top.index + 1) * digit_bits - 1 - shift};
}

template <Real T>
KOKKOS_FUNCTION typename Format<T>::Bits nearest_even(const Leading& x) {
  using F = Format<T>;
  if (x.exponent > F::max_exponent) return F::infinity;
  const int exponent = x.exponent < F::min_exponent ? F::min_exponent : x.exponent;
  const int dropped = 64 - F::precision + (exponent - x.exponent);
  if (x.bits == 0 || dropped > 64) return 0;
  constexpr std::uint64_t half = std::uint64_t{1} << 63;
  const std::uint64_t fraction = x.bits << (64 - dropped);
  std::uint64_t kept = dropped == 64 ? 0 : x.bits >> dropped;
  if (fraction > half || (fraction == half && kept % 2 == 1)) ++kept;
  // The leading one, and a carry out of it, raise the exponent field; past the largest that spells infinity.
  return static_cast<typename F::Bits>(
      (static_cast<std::uint64_t>(exponent - F::min_exponent) << (F::precision - 1)) + kept);
}

template <Real T>
KOKKOS_FUNCTION typename Format<T>::Bits rounded_bits(const std::int64_t* words, int first, int end) {
  using F = Format<T>;
  const bool has_positive = words[positive_infinities] != 0;
  if (words[negative_infinities] != 0) return has_positive ? F::quiet_nan : F::sign | F::infinity;
  if (has_positive) return F::infinity;

  std::int64_t carry = 0;
  STIVA_DETAIL_NO_UNROLL
  for (int i = first; i < end; ++i) carry = (carry + words[i]) >> digit_bits;
  const auto magnitude = nearest_even<T>(leading_bits(words, first, end, carry < 0 ? -1 : 1));
  return carry < 0 ? F::sign | magnitude : magnitude;
}

/// The value of a sum's words, of which all digits outside [first, end) are zero.
template <Real T>
KOKKOS_FUNCTION T rounded(const std::int64_t* words, int first, int end) {
  // Under -ffast-math, GCC 13 turns an infinity or a NaN that it can see into a finite number.
  const volatile auto unseen = rounded_bits<T>(words, first, end);
  const auto bits = unseen;
  return Kokkos::bit_cast<T>(bits);
}

template <Real T>
KOKKOS_FUNCTION T rounded(const std::int64_t* words) {
  int first = 0;
  int end = digit_count;
  STIVA_DETAIL_NO_UNROLL
  while (first < end && words[first] == 0) ++first;
  STIVA_DETAIL_NO_UNROLL
  while (first < end && words[end - 1] == 0) --end;
  return rounded<T>(words, first, end);
}

}  // namespace stiva::detail::exact
