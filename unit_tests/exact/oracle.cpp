// SPDX-License-Identifier: Apache-2.0
#include "exact/oracle.hpp"

#include <bit>
#include <limits>
#include <stdexcept>
#include <type_traits>

#include <mpfr.h>

#include "exact/environment.hpp"

namespace stiva::test {
namespace {

template <class Bits, class T>
Bits rounded_bits(std::span<const T> x, std::span<const T> y) {
  const DefaultEnvironment environment;  // for MPFR's conversions
  MPFR_DECL_INIT(sum, 4400);
  MPFR_DECL_INIT(term, 106);
  mpfr_set_zero(sum, 1);
  for (std::size_t i = 0; i < x.size(); ++i) {
    int inexact = mpfr_set_d(term, x[i], MPFR_RNDN);
    if (!y.empty()) inexact |= mpfr_mul_d(term, term, y[i], MPFR_RNDN);
    inexact |= mpfr_add(sum, sum, term, MPFR_RNDN);
    if (inexact != 0) throw std::logic_error("the reference sum was rounded on the way");
  }
  if (mpfr_nan_p(sum)) return std::bit_cast<Bits>(std::numeric_limits<T>::quiet_NaN());
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<Bits>(mpfr_get_flt(sum, MPFR_RNDN));
  } else {
    return std::bit_cast<Bits>(mpfr_get_d(sum, MPFR_RNDN));
  }
}

}  // namespace

std::uint32_t mpfr_bits(std::span<const float> x, std::span<const float> y) {
  return rounded_bits<std::uint32_t>(x, y);
}

std::uint64_t mpfr_bits(std::span<const double> x, std::span<const double> y) {
  return rounded_bits<std::uint64_t>(x, y);
}

}  // namespace stiva::test
