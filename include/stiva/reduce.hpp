// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <stiva/detail/reduce/engine.hpp>
#include <stiva/detail/scatter/by_key.hpp>
#include <stiva/parallel_reduce.hpp>
#include <stiva/reduce_results.hpp>

// The named reductions. The comment on stiva::sum has the contract that they share.

namespace stiva {
namespace detail::reduction {

// A reduction by key joins the layers reduce and scatter, which must not include each other.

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

/// The sum of a View, OffsetView or DynRankView, or 0 for no elements. Integers add up in 64 bits and wrap
/// round, and half precision adds up in float.
///
/// The rest of this comment holds for every named reduction. The input has any rank, layout, strides and
/// alignment, and up to 2^62 elements. What follows it says where the result goes:
///
/// | Call | Result |
/// |---|---|
/// | `sum(exec, v)` | Returned. Only this form waits for `exec` |
/// | `sum(exec, v, result)` | Written to a View of rank 0 |
/// | `sum(exec, v, axes<0, 2>, out)` | Reduced along those dimensions. `out` has the other extents |
/// | `sum(exec, v, segments(offsets), out)` | `out(s)` reduces `v` over `[offsets(s), offsets(s + 1))` |
/// | `sum(exec, v, by_key(keys), out)` | `out(k)` reduces the `v(i)` whose `keys(i)` is `k` |
///
/// A result is converted to its View's value type as by `static_cast`.
///
/// NaN propagates, and infinities are ordinary values, except under `-ffast-math` or `-ffinite-math-only`.
/// With floating-point traps on, nothing traps if the input is empty, or if it and the answer are finite. The
/// same program, input and instance give the same bits in every run, wherever the input lies in memory. On a
/// CPU the bits depend on neither the vector width nor the number of threads.
///
/// Throws std::invalid_argument before any kernel for extents that do not match, an output that overlaps an
/// input, a View that has elements but is not allocated, and under STIVA_CHECK a pointer that `exec` cannot
/// reach. On a stream that is being captured, throws MisuseError if the call returns a value or needs several
/// teams for one result.
///
/// Only a kernel can find a bad offset or key, or a result that is NaN or out of range for an output of
/// integers. A host instance then throws std::invalid_argument, and the output may be partly written. A
/// device stops the program; under STIVA_CHECK it waits and throws, unless its stream is being captured.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto sum(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Sum>("stiva::sum", exec, view, rest...);
}

/// The product, in the type of stiva::sum, or 1 for no elements.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto product(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Product>("stiva::product", exec, view, rest...);
}

/// The least element, or NaN if there is one. For no elements it is infinity, or an integer's greatest value.
/// A View for the result then gets that value of its own type, whatever the input's type.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto min(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Min>("stiva::min", exec, view, rest...);
}

/// As min, for the greatest element.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto max(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Max>("stiva::max", exec, view, rest...);
}

/// The sum of the magnitudes.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto norm1(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Norm1>("stiva::norm1", exec, view, rest...);
}

/// The Euclidean norm, as a double for integers. It neither overflows nor underflows if the answer fits.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto norm2(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Norm2>("stiva::norm2", exec, view, rest...);
}

/// The greatest magnitude. That of the integer -2^63 counts as 2^63 - 1.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto norm_inf(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::NormInf>("stiva::norm_inf", exec, view, rest...);
}

/// Whether some element is not zero. Here and in all and count_nonzero, NaN is not zero.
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

/// The sum of conj(x) * y over two Views with the same extents. Along axes, y may have only the extents
/// of those axes, and is then used for every output. It takes neither segments nor keys.
template <detail::reduction::Instance Exec, detail::AnyView XView, detail::AnyView YView, class... Result>
auto dot(const Exec& exec, const XView& x, const YView& y, const Result&... result) {
  return detail::reduction::reduce_pair<detail::reduction::Dot>("stiva::dot", exec, x, y, result...);
}

/// An Extremum: the first NaN, or else the first of the least elements. The first dimension is the most
/// significant in that order, whatever the layout. The index is -1 where there are no values.
///
/// Along `n` axes the output holds `Extremum<T, n>`, or signed integers for the index alone. For one axis
/// that is the position on the axis. For several, an integer numbers their positions from 0, with the last
/// axis fastest. By segment and by key it is an index into the input. Throws std::invalid_argument before any
/// kernel if the output's integers cannot hold every index.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Result>
auto argmin(const Exec& exec, const View& view, const Result&... result) {
  return detail::reduction::reduce<detail::reduction::ArgMin>("stiva::argmin", exec, view, result...);
}

/// As argmin, for the greatest element.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Result>
auto argmax(const Exec& exec, const View& view, const Result&... result) {
  return detail::reduction::reduce<detail::reduction::ArgMax>("stiva::argmax", exec, view, result...);
}

/// The Statistics of a View, in one pass over its memory. The variance stays accurate about a large mean, and
/// is infinite only if it does not fit in its type.
template <detail::reduction::Instance Exec, detail::AnyView View, class... Rest>
auto statistics(const Exec& exec, const View& view, const Rest&... rest) {
  return detail::reduction::reduce<detail::reduction::Moments>("stiva::statistics", exec, view, rest...);
}

}  // namespace stiva
