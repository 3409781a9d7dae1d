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

/// A user's class that has an assignment from the value, which may keep some of what it held.
template <class To, class From>
concept AssignedFrom =
    std::is_class_v<To> && !is_complex<To> && !is_half<To> && std::is_assignable_v<To&, const From&>;

template <class To, class From>
concept ConvertsTo = std::is_constructible_v<To, From> || is_half<From> || AssignedFrom<To, From>;

template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To convert_value(const From& value) {
  if constexpr (AssignedFrom<To, From> && !std::is_convertible_v<From, To> &&
                std::is_default_constructible_v<To>) {
    // A cast to an aggregate would set its first member.
    To assigned{};
    assigned = value;
    return assigned;
  } else if constexpr (is_half<From> || (is_half<To> && std::is_same_v<From, bool>)) {
    // ptxas stops at Kokkos' own conversion of a bool to half precision.
    return static_cast<To>(static_cast<float>(value));
  } else {
    return static_cast<To>(value);
  }
}

/// Uses the type's own assignment where it has one, as Kokkos 5's deep_copy does.
template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION void assign_value(To& to, const From& from) {
  if constexpr (AssignedFrom<To, From>)
    to = from;
  else
    to = convert_value<To>(from);
}

template <class View>
using ElementOf = typename View::non_const_value_type;

template <class T>
inline constexpr bool holds_floating_point =
    std::is_floating_point_v<T> || is_complex<T> || std::is_same_v<T, Kokkos::Experimental::half_t> ||
    std::is_same_v<T, Kokkos::Experimental::bhalf_t>;

/// A value that can live in pooled memory and be copied as bytes, with no constructor or destructor run.
template <class T>
concept Poolable = std::is_trivially_copyable_v<T> || holds_floating_point<T>;

}  // namespace stiva::detail
