// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <type_traits>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/layout/value_types.hpp>

// The joins of Kokkos' minima and maxima drop a NaN that the functor has kept, so the result would depend on
// the number of threads. keeping_nan wraps such a reducer, and passes any other result through.

namespace stiva::detail::reduction {

template <class R>
struct KeepingNan : R {
  using reducer = KeepingNan;
  using typename R::value_type;

  KOKKOS_FORCEINLINE_FUNCTION void join(value_type& to, const value_type& from) const {
    R::join(to, from);
    if constexpr (holds_floating_point<value_type>) {
      if (from != from) to = from;
    } else if constexpr (requires { from.val; }) {
      if (from.val != from.val) to = from;
    } else {
      if (from.min_val != from.min_val) to.min_val = from.min_val;
      if (from.max_val != from.max_val) to.max_val = from.max_val;
      if constexpr (requires { from.min_loc; }) {
        if (from.min_val != from.min_val) to.min_loc = from.min_loc;
        if (from.max_val != from.max_val) to.max_loc = from.max_loc;
      }
    }
  }
};

template <template <class...> class Kind>
struct TemplateName {};
template <template <class...> class Kind, template <class...> class... Kinds>
inline constexpr bool is_one_of = (std::is_same_v<TemplateName<Kind>, TemplateName<Kinds>> || ...);

template <class R>
inline constexpr bool drops_nan = false;
template <template <class...> class Kind, class Scalar, class... Rest>
inline constexpr bool drops_nan<Kind<Scalar, Rest...>> =
    holds_floating_point<Scalar> &&
    is_one_of<Kind, Kokkos::Min, Kokkos::Max, Kokkos::MinMax, Kokkos::MinLoc, Kokkos::MaxLoc,
              Kokkos::MinMaxLoc, Kokkos::MinFirstLoc, Kokkos::MaxFirstLoc, Kokkos::MinMaxFirstLastLoc>;

template <class R>
decltype(auto) keeping_nan(R&& result) {
  if constexpr (drops_nan<std::remove_cvref_t<R>>)
    return KeepingNan<std::remove_cvref_t<R>>{result};
  else
    return std::forward<R>(result);
}

}  // namespace stiva::detail::reduction
