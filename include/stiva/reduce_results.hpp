// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/layout/view_kinds.hpp>
#include <stiva/detail/reduce/numbers.hpp>

namespace stiva {

/// The dimensions to reduce; see `axes`.
template <int... Dimensions>
struct Axes {};

template <int... Dimensions>
inline constexpr Axes<Dimensions...> axes{};

/// What argmin and argmax find in a View of T with this rank. For an empty View every index is -1.
template <class T, std::size_t Rank = 1>
struct Extremum {
  T value;
  std::conditional_t<(Rank > 1), Kokkos::Array<std::int64_t, Rank>, std::int64_t> index;
};

/// What statistics finds in a View of T. For an empty View the mean and the variance are NaN.
template <class T>
struct Statistics {
  std::int64_t count;
  detail::reduction::SumType<T> sum;       ///< the type that stiva::sum returns
  detail::reduction::Precise<T> mean;      ///< double
  detail::reduction::Precise<T> variance;  ///< over count, not count - 1
  T min;
  T max;
};

/// What stiva::segments and stiva::by_key return.
template <class Offsets>
struct Segments {
  Offsets offsets;
};
template <class Keys>
struct ByKey {
  Keys keys;
  bool skips_out_of_range;
};

/// Asks by_key or scatter_add to leave out a value whose index is out of range, rather than report it.
struct SkipOutOfRange {};
inline constexpr SkipOutOfRange skip_out_of_range{};

/// For every reduction that takes axes, other than dot. The offsets are one more than the segments, and never
/// fall.
template <detail::AnyView Offsets>
Segments<Offsets> segments(const Offsets& offsets) {
  return {offsets};
}

/// For sum, min, max, argmin, argmax and count_nonzero. There is a key for each value, in any order.
template <detail::AnyView Keys>
ByKey<Keys> by_key(const Keys& keys) {
  return {keys, false};
}
template <detail::AnyView Keys>
ByKey<Keys> by_key(const Keys& keys, SkipOutOfRange /*skip*/) {
  return {keys, true};
}

/// What stiva::each returns.
template <class Reducer, class Out>
struct Each {
  Reducer reducer;
  Out out;
};

/// The results of a parallel_reduce along axes or by segment, each reduced with the init, join and final of a
/// Kokkos reducer. The reducer's own result is never written.
template <class Reducer, detail::AnyView Out>
Each<Reducer, Out> each(const Out& out, const Reducer& reducer) {
  return {reducer, out};
}
template <class Reducer, detail::AnyView Out>
Each<Reducer, Out> each(const Out& out) {
  static typename Reducer::value_type unused;
  return {Reducer(unused), out};
}

}  // namespace stiva
