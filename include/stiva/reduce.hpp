// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <stiva/detail/reduce/engine.hpp>
#include <stiva/detail/scatter/by_key.hpp>
#include <stiva/parallel_reduce.hpp>
#include <stiva/reduce_results.hpp>

// Reductions of a View, OffsetView or DynRankView of any rank, layout and strides. What follows the input
// says where the result goes:
//
//   sum(exec, v)                           returns it, and so waits for exec, as no other form does
//   sum(exec, v, result)                   writes it to a View of rank 0
//   sum(exec, v, axes<0, 2>, out)          reduces along those dimensions only
//   sum(exec, v, segments(offsets), out)   out(s) reduces v over [offsets(s), offsets(s + 1))
//   sum(exec, v, by_key(keys), out)        out(k) reduces the v(i) whose keys(i) is k
//
// NaN propagates, and an empty View gives the identity. Extents that do not match throw
// std::invalid_argument. So does a bad offset or key, or a result that does not fit an output of integers; on
// a device those stop the program.

namespace stiva {
namespace detail::reduction {

template <class Op, class Converter, class State = typename Op::State>
auto key_code_for([[maybe_unused]] const Sequence<typename Op::Element>& values) {
  if constexpr (Op::finds_position)
    return scattering::FirstExtreme<typename Op::Result, typename Op::Value, Op::side == End::Low>{
        values, Op::finish(Op::start())};
  else if constexpr (Op::needs_order)
    return scattering::Extreme<State, Op::side == End::Low, Converter::has_own_identity>{Op::start()};
  else if constexpr (std::is_integral_v<State>)
    return scattering::IntegerSum<State, typename Op::Term>();
  else
    return scattering::FloatingSum<State>{scattering::FixedPointFormat(values.size)};
}

template <template <class> class Operation, class Exec, class View, class KeyView, class OutView>
void reduce(const char* function, const Exec& exec, const View& view, const ByKey<KeyView>& by,
            const OutView& out) {
  using Op = typename OperationFor<Operation, View>::type;
  using T = ElementOf<View>;
  static_assert(std::is_same_v<Op, Sum<T>> || std::is_same_v<Op, Min<T>> || std::is_same_v<Op, Max<T>> ||
                    std::is_same_v<Op, CountNonzero<T>> || Op::finds_position,
                "stiva reductions: by_key serves sum, min, max, argmin, argmax and count_nonzero");
  check_reachable(function, exec, view);
  check_grouping<Stored<Op, OutView>>(function, exec, view, by.keys, out);
  auto convert = converter_for<Op, 1>(function, view, 1, out);
  scattering::reduce_by_key(function, exec, machine_of(exec),
                            key_code_for<Op, decltype(convert)>(sequence_of(view)), convert, view, by.keys,
                            by.skips_out_of_range, out);
}

}  // namespace detail::reduction

/// The sum of a View. Integers add up in 64 bits, and half precision in float.
///
/// Like the other named reductions, it returns the result and waits for `exec` if `rest` is empty. Otherwise
/// it writes to a View and does not wait: `rest` is a View of rank 0, or one of axes, segments and by_key
/// followed by the output. Throws std::invalid_argument for Views that do not fit or that overlap.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto sum(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Sum>("stiva::sum", exec, view, rest...);
}

/// 1 for no elements.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto product(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Product>("stiva::product", exec, view, rest...);
}

/// The least element, or NaN if there is one.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto min(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Min>("stiva::min", exec, view, rest...);
}

/// The greatest element, or NaN if there is one.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto max(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Max>("stiva::max", exec, view, rest...);
}

/// The sum of the magnitudes.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto norm1(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Norm1>("stiva::norm1", exec, view, rest...);
}

/// The Euclidean norm. It neither overflows nor underflows where the answer fits.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto norm2(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Norm2>("stiva::norm2", exec, view, rest...);
}

/// The greatest magnitude.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto norm_inf(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::NormInf>("stiva::norm_inf", exec, view, rest...);
}

/// Whether some element is not zero.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto any(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Any>("stiva::any", exec, view, rest...);
}

/// Whether no element is zero.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto all(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::All>("stiva::all", exec, view, rest...);
}

/// How many elements are not zero.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto count_nonzero(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::CountNonzero>("stiva::count_nonzero", exec, view,
                                                                    rest...);
}

/// The sum of conj(x) * y over two Views with the same extents. Along axes, y may have just their extents,
/// and then serves every output.
template <detail::reduction::Instance Exec, detail::AnyView XView, detail::AnyView YView, class... Result>
auto dot(const Exec& exec, const XView& x, const YView& y, const Result&... result) {
  return detail::reduction::reduce_pair<detail::reduction::Dot>("stiva::dot", exec, x, y, result...);
}

/// An Extremum: the first NaN, or else the least element with the lowest index. Along axes, by segment and
/// by key, the output holds those, or their indices as signed integers.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Result>
auto argmin(const Exec& exec, const View& view, const Result&... result) {
  return detail::reduction::reduce<detail::reduction::ArgMin>("stiva::argmin", exec, view, result...);
}

/// As argmin, for the greatest element.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Result>
auto argmax(const Exec& exec, const View& view, const Result&... result) {
  return detail::reduction::reduce<detail::reduction::ArgMax>("stiva::argmax", exec, view, result...);
}

/// Statistics, in one pass over the memory.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto statistics(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Moments>("stiva::statistics", exec, view, rest...);
}

}  // namespace stiva
