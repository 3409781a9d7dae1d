// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/compiler.hpp>
#include <stiva/detail/exact/terms.hpp>

namespace stiva::detail::exact {

/// A fixed-point number that holds any sum of products of doubles. Each digit has a signed 64-bit word, so
/// carries can wait, and two totals add word by word.
struct Total {
  static constexpr std::int64_t max_load = std::int64_t{1} << 29;

  std::int64_t words[word_count] = {};
  /// Counts the additions since the last carry: no word's magnitude exceeds load * 2^32.
  std::int64_t load = 0;

  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Term<Count>& term) {
    const std::int64_t sign = term.is_negative ? -1 : 1;
    for (int i = 0; i < Count; ++i) words[term.first + i] += sign * term.digits[i];
    add_load(1);
  }

  KOKKOS_FUNCTION void mark(int word) { words[word] = 1; }

  KOKKOS_FUNCTION void join(const Total& other) {
    STIVA_DETAIL_NO_UNROLL
    for (int i = 0; i < digit_count; ++i) words[i] += other.words[i];
    for (int i = digit_count; i < word_count; ++i) words[i] |= other.words[i];
    add_load(other.load);
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_load(std::int64_t more) {
    load += more;
    if (load >= max_load) propagate_carries();
  }

  /// Leaves the value as it is, with a load of 1. A total that outgrows the digits becomes an infinity.
  KOKKOS_FUNCTION void propagate_carries() {
    constexpr std::int64_t base = std::int64_t{1} << digit_bits;
    STIVA_DETAIL_NO_UNROLL
    for (int i = 0; i + 1 < digit_count; ++i) {
      words[i + 1] += words[i] >> digit_bits;
      words[i] &= base - 1;
    }
    if (const std::int64_t top = words[digit_count - 1]; top > base || top < -base) {
      mark(top > 0 ? positive_infinities : negative_infinities);
      STIVA_DETAIL_NO_UNROLL
      for (int i = 0; i < digit_count; ++i) words[i] = 0;
    }
    for (int i = digit_count; i < word_count; ++i) words[i] = words[i] != 0 ? 1 : 0;
    load = 1;
  }
};

}  // namespace stiva::detail::exact
