// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/compiler.hpp>

// Sums whose order does not matter. Once the greatest exponent among some doubles is known, each is cut to a
// fixed-point number of two words on that scale, and integers add up the same in any order. A word has room
// to spare for the carries of all the values.

namespace stiva::detail::scattering {

/// Two's complement.
struct FixedPoint {
  std::uint64_t high, low;
};

class FixedPointFormat {
 public:
  /// The two words then keep at least a double's 53 bits of the greatest value.
  static constexpr std::int64_t max_count = (std::int64_t{1} << 35) - 1;

  KOKKOS_FORCEINLINE_FUNCTION explicit FixedPointFormat(std::uint64_t count)
      : bits_(Kokkos::min(62 - static_cast<int>(Kokkos::Experimental::bit_width_builtin(count)), 52)) {}

  /// Biased. Zero and subnormals have the scale of the least normal number.
  KOKKOS_FORCEINLINE_FUNCTION static std::uint32_t exponent_of(double x) {
    const auto field = static_cast<std::uint32_t>(Kokkos::bit_cast<std::uint64_t>(x) >> 52) & not_finite;
    return field == 0 ? 1 : field;
  }

  /// If some value is not finite, the words count the positive and the negative infinities. NaN is both.
  KOKKOS_FORCEINLINE_FUNCTION FixedPoint encode(double x, std::uint32_t scale) const {
    const auto word = Kokkos::bit_cast<std::uint64_t>(x);
    const bool is_negative = word >> 63 != 0;
    const std::uint32_t exponent = exponent_of(x);
    const std::uint64_t fraction = word & (hidden_bit - 1);
    if (scale == not_finite) {
      if (exponent != not_finite) return {0, 0};
      return {fraction != 0 || !is_negative ? 1U : 0U, fraction != 0 || is_negative ? 1U : 0U};
    }
    const std::uint64_t mantissa = word << 1 >> 53 == 0 ? fraction : fraction | hidden_bit;
    const int shift = 2 * bits_ - 53 - static_cast<int>(scale - exponent);
    const FixedPoint size{shifted(mantissa, shift - bits_), shifted(mantissa, shift) & low_mask()};
    // With no branch, as a CPU cannot predict the signs.
    const std::uint64_t flip = 0 - (word >> 63);
    return {(size.high ^ flip) - flip, (size.low ^ flip) - flip};
  }

  KOKKOS_FORCEINLINE_FUNCTION double decode(const FixedPoint& sum, std::uint32_t scale) const {
    STIVA_DETAIL_KEEP_ORDER
    if (scale == not_finite) {
      const std::uint64_t infinity = std::uint64_t{not_finite} << 52;
      return Kokkos::bit_cast<double>(sum.low == 0    ? infinity
                                      : sum.high == 0 ? infinity | std::uint64_t{1} << 63
                                                      : infinity | hidden_bit >> 1);
    }
    const std::int64_t high =
        static_cast<std::int64_t>(sum.high) + (static_cast<std::int64_t>(sum.low) >> bits_);
    // Each product is by a power of two. In two steps, as the scale may be beyond a double's range.
    const double units =
        static_cast<double>(high) * power_of_two(bits_) + static_cast<double>(sum.low & low_mask());
    const int exponent = static_cast<int>(scale) - 1022 - 2 * bits_;
    return units * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
  }

 private:
  static constexpr std::uint32_t not_finite = 0x7FF;
  static constexpr std::uint64_t hidden_bit = std::uint64_t{1} << 52;

  /// For a word under 2^63.
  KOKKOS_FORCEINLINE_FUNCTION static std::uint64_t shifted(std::uint64_t word, int left) {
    return word << Kokkos::max(left, 0) >> Kokkos::clamp(-left, 0, 63);
  }
  KOKKOS_FORCEINLINE_FUNCTION static double power_of_two(int exponent) {
    return Kokkos::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
  }
  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t low_mask() const { return (std::uint64_t{1} << bits_) - 1; }

  int bits_;  ///< of a value in each word
};

}  // namespace stiva::detail::scattering
