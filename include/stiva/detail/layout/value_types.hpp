// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <type_traits>

#include <Kokkos_Core.hpp>

namespace stiva::detail {

template <class T>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<Kokkos::complex<T>> = true;

template <class T>
inline constexpr bool is_half =
    !std::is_arithmetic_v<T> && !std::is_enum_v<T> && sizeof(T) == 2 && std::is_constructible_v<float, T>;

template <class To, class From>
concept ConvertsTo = std::is_constructible_v<To, From> || is_half<From>;

template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To convert_value(const From& value) {
  if constexpr (is_half<From>)
    return static_cast<To>(static_cast<float>(value));
  else
    return static_cast<To>(value);
}

template <class View>
using ElementOf = typename View::non_const_value_type;

template <class T>
inline constexpr bool holds_floating_point =
    std::is_floating_point_v<T> || is_complex<T> || std::is_same_v<T, Kokkos::Experimental::half_t> ||
    std::is_same_v<T, Kokkos::Experimental::bhalf_t>;

/// The pool runs no constructors or destructors.
template <class T>
concept Poolable = std::is_trivially_copyable_v<T> || holds_floating_point<T>;

}  // namespace stiva::detail
