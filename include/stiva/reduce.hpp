// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/detail/reduce/engine.hpp>
#include <stiva/parallel_reduce.hpp>
#include <stiva/reduce_results.hpp>

// Reductions of a View, OffsetView or DynRankView of any rank, layout and strides. What follows the input
// says where the result goes:
//
//   sum(exec, v)                      returns it, and so waits for exec
//   sum(exec, v, result)              writes it to a View of rank 0, without waiting
//   sum(exec, v, axes<0, 2>, out)     reduces along those dimensions only, without waiting
//
// NaN propagates, and an empty View gives the identity. Extents that do not match throw
// std::invalid_argument.

namespace stiva {

template <int... Dimensions>
inline constexpr Axes<Dimensions...> axes{};

/// Integers add up in 64 bits, and half precision in float.
template <class Exec, class View, class... Rest>
  requires detail::reduction::InstanceAndView<Exec, View>
auto sum(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Sum>("stiva::sum", exec, view, rest...);
}

template <class Exec, class View, class... Rest>
  requires detail::reduction::InstanceAndView<Exec, View>
auto product(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Product>("stiva::product", exec, view, rest...);
}

template <class Exec, class View, class... Rest>
  requires detail::reduction::InstanceAndView<Exec, View>
auto min(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Min>("stiva::min", exec, view, rest...);
}

template <class Exec, class View, class... Rest>
  requires detail::reduction::InstanceAndView<Exec, View>
auto max(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Max>("stiva::max", exec, view, rest...);
}

/// The sum of the magnitudes.
template <class Exec, class View, class... Rest>
  requires detail::reduction::InstanceAndView<Exec, View>
auto norm1(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Norm1>("stiva::norm1", exec, view, rest...);
}

/// Neither overflows nor underflows where the answer fits.
template <class Exec, class View, class... Rest>
  requires detail::reduction::InstanceAndView<Exec, View>
auto norm2(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Norm2>("stiva::norm2", exec, view, rest...);
}

/// The greatest magnitude.
template <class Exec, class View, class... Rest>
  requires detail::reduction::InstanceAndView<Exec, View>
auto norm_inf(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::NormInf>("stiva::norm_inf", exec, view, rest...);
}

/// Whether some element is not zero.
template <class Exec, class View, class... Rest>
  requires detail::reduction::InstanceAndView<Exec, View>
auto any(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Any>("stiva::any", exec, view, rest...);
}

/// Whether no element is zero.
template <class Exec, class View, class... Rest>
  requires detail::reduction::InstanceAndView<Exec, View>
auto all(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::All>("stiva::all", exec, view, rest...);
}

template <class Exec, class View, class... Rest>
  requires detail::reduction::InstanceAndView<Exec, View>
auto count_nonzero(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::CountNonzero>("stiva::count_nonzero", exec, view,
                                                                    rest...);
}

/// The sum of conj(x) * y over two Views with the same extents. It takes no axes.
template <class Exec, class XView, class YView, class... Result>
  requires detail::reduction::InstanceAndView<Exec, XView> && detail::AnyView<YView>
auto dot(const Exec& exec, const XView& x, const YView& y, const Result&... result) {
  return detail::reduction::reduce_pair<detail::reduction::Dot>("stiva::dot", exec, x, y, result...);
}

/// An Extremum: the first NaN, or else the least element with the lowest index. It takes no axes.
template <class Exec, class View, class... Result>
  requires detail::reduction::InstanceAndView<Exec, View>
auto argmin(const Exec& exec, const View& view, const Result&... result) {
  return detail::reduction::find<detail::reduction::ArgMin>("stiva::argmin", exec, view, result...);
}

template <class Exec, class View, class... Result>
  requires detail::reduction::InstanceAndView<Exec, View>
auto argmax(const Exec& exec, const View& view, const Result&... result) {
  return detail::reduction::find<detail::reduction::ArgMax>("stiva::argmax", exec, view, result...);
}

/// Statistics, in one pass over the memory.
template <class Exec, class View, class... Rest>
  requires detail::reduction::InstanceAndView<Exec, View>
auto statistics(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Moments>("stiva::statistics", exec, view, rest...);
}

}  // namespace stiva
