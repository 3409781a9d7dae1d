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

/// The type of stiva::axes.
template <int... Dimensions>
struct Axes {};

/// The dimensions to reduce, such as `axes<1>` for a result for each row.
template <int... Dimensions>
inline constexpr Axes<Dimensions...> axes{};

/// What argmin and argmax find in a View of T with this rank. For an empty View every index is -1.
template <class T, std::size_t Rank = 1>
struct Extremum {
  T value;  ///< of the element
  std::conditional_t<(Rank > 1), Kokkos::Array<std::int64_t, Rank>, std::int64_t>
      index;  ///< one for each dimension
};

/// What statistics finds in a View of T. For an empty View the mean and the variance are NaN.
template <class T>
struct Statistics {
  std::int64_t count;                      ///< of the elements
  detail::reduction::SumType<T> sum;       ///< the type that stiva::sum returns
  detail::reduction::Precise<T> mean;      ///< double
  detail::reduction::Precise<T> variance;  ///< over count, not count - 1
  T min;                                   ///< as stiva::min gives it
  T max;                                   ///< as stiva::max gives it
};

/// What stiva::segments returns.
template <class Offsets>
struct Segments {
  Offsets offsets;  ///< of each segment, and of the end
};
/// What stiva::by_key returns.
template <class Keys>
struct ByKey {
  Keys keys;                ///< one for each value
  bool skips_out_of_range;  ///< or else such a key is an error
};

/// The type of stiva::skip_out_of_range.
struct SkipOutOfRange {};
/// Asks by_key or scatter_add to leave out a value whose index is out of range, rather than report it.
inline constexpr SkipOutOfRange skip_out_of_range{};

/// Asks parallel_reduce, or any named reduction but dot, for one result for each segment. The values, the
/// offsets and the output have rank 1 and any stride.
///
/// The offsets are integers of any type, and one more than the outputs. They count elements from 0 and never
/// fall, but need not start at 0 or end at the last element. Every output is overwritten, with the identity
/// for an empty segment. The workspace is about 1/300 of the input.
template <detail::AnyView Offsets>
Segments<Offsets> segments(const Offsets& offsets) {
  return {offsets};
}

/// Asks sum, min, max, argmin, argmax or count_nonzero for one result for each key. Each value has a key, of
/// any integer type and in any order. The values, the keys and the output have rank 1 and any stride, and the
/// values are no wider than double. Every output is overwritten, with the identity for a key with no values.
///
/// The result has the same bits in any order and on every back end. A floating-point sum takes fewer than
/// 2^35 values, and adds them in fixed point. Where subnormals are flushed, a subnormal total is zero.
///
/// | Reduction | Bytes of workspace for each key |
/// |---|--:|
/// | A floating-point sum | 20 |
/// | A complex sum | 40 |
/// | argmin and argmax | 16 |
/// | min and max of 64-bit integers into another type | 16 |
/// | Any other | 8 |
template <detail::AnyView Keys>
ByKey<Keys> by_key(const Keys& keys) {
  return {keys, false};
}
/// Leaves out the values whose keys are out of range.
template <detail::AnyView Keys>
ByKey<Keys> by_key(const Keys& keys, SkipOutOfRange /*skip*/) {
  return {keys, true};
}

/// What stiva::each returns.
template <class Reducer, class Out>
struct Each {
  Reducer reducer;  ///< for its init, join and final
  Out out;          ///< gets the results
};

/// The results of a parallel_reduce along axes or by segment, each reduced with the init, join and final of a
/// Kokkos reducer. The reducer's own result is never written.
template <class Reducer, detail::AnyView Out>
Each<Reducer, Out> each(const Out& out, const Reducer& reducer) {
  return {reducer, out};
}
/// For a reducer with no state, as in `each<Kokkos::Max<double>>(out)`.
template <class Reducer, detail::AnyView Out>
Each<Reducer, Out> each(const Out& out) {
  static typename Reducer::value_type unused;
  return {Reducer(unused), out};
}

}  // namespace stiva
