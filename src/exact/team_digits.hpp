// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include <Kokkos_Core.hpp>

#include <stiva/detail/exact/terms.hpp>

namespace stiva::detail::exact {

/// One thread's handle on a total in team scratch, which all threads add to at once.
///
/// GPUs add only 32-bit integers there without a loop, so a word is no wider than its digit, and the thread
/// that overflows it carries. Digits are signed, which keeps a change of sign from borrowing all the way up.
/// Neighbouring threads use different copies, as they tend to add to the same digits.
class TeamDigits {
 public:
  static constexpr int copies = 16;
  /// The padding keeps the readers of neighbouring words in different banks.
  static constexpr int stride = copies + 1;
  static constexpr int size = word_count * stride;

  /// `words` start as zeros.
  KOKKOS_FUNCTION TeamDigits(std::uint32_t* words, int thread) : words_(words), copy_(thread % copies) {}

  template <int Count>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Term<Count>& term) {
    const std::int64_t sign = term.is_negative ? -1 : 1;
    int carry = 0;
    for (int i = 0; i < Count; ++i) carry = deposit(term.first + i, sign * term.digits[i] + carry);
    // No View is long enough to carry out of the top digit.
    for (int word = term.first + Count; carry != 0; ++word) carry = deposit(word, carry);
  }

  KOKKOS_FUNCTION void mark(int word) { Kokkos::atomic_or(own(word), 1U); }

  /// The word of a Total, of magnitude below copies * 2^32, once all threads have finished.
  KOKKOS_FUNCTION std::int64_t sum_of_copies(int word) const {
    std::int64_t sum = 0;
    for (int i = 0; i < copies; ++i) sum += static_cast<std::int32_t>(words_[word * stride + i]);
    return sum;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t* own(int word) const { return words_ + (word * stride + copy_); }

  /// Returns the carry.
  KOKKOS_FORCEINLINE_FUNCTION int deposit(int word, std::int64_t amount) {
    const auto before = static_cast<std::int32_t>(Kokkos::atomic_fetch_add(own(word), low_half(amount)));
    return static_cast<int>((before + amount + (std::int64_t{1} << (digit_bits - 1))) >> digit_bits);
  }

  std::uint32_t* words_;
  int copy_;
};

}  // namespace stiva::detail::exact
