// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace stiva::detail::exact {

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

template <Real T>
struct Format {
  using Bits = std::conditional_t<std::is_same_v<T, float>, std::uint32_t, std::uint64_t>;
  static constexpr int precision = std::numeric_limits<T>::digits;
  static constexpr int max_exponent = std::numeric_limits<T>::max_exponent - 1;
  static constexpr int min_exponent = 1 - max_exponent;
  static constexpr Bits sign = Bits{1} << (8 * sizeof(T) - 1);
  static constexpr Bits smallest_normal = Bits{1} << (precision - 1);
  static constexpr Bits infinity = sign - smallest_normal;
  static constexpr Bits quiet_nan = infinity | (smallest_normal >> 1);
};

}  // namespace stiva::detail::exact
