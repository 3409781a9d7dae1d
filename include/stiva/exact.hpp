// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

// The true sum or dot product, rounded once. It depends on the numbers alone: not on their order, the back
// end, the number of threads or the compiler's flags.

#include <stiva/detail/exact/operands.hpp>
#include <stiva/exact_accumulator.hpp>

namespace stiva {

/// The true sum of a View of floats or doubles, rounded once to their type. Waits for `exec`.
///
/// Here and below, a View has any rank, layout and strides, and may have more than 2^32 elements. A call is
/// one kernel. On a device it takes a small workspace from the pool, so it throws MisuseError on a stream
/// that is being captured.
template <class Exec, class X>
auto exact_sum(const Exec& exec, const X& x) {
  return detail::exact::to_value(exec, detail::exact::operands("stiva::exact_sum", exec, x));
}

/// Writes into a rank-0 View of the input's value type, and does not wait. Throws std::invalid_argument if
/// that View is not allocated.
template <class Exec, class X, class Result>
void exact_sum(const Exec& exec, const X& x, const Result& result) {
  detail::exact::to_view(exec, detail::exact::operands("stiva::exact_sum", exec, x), result);
}

/// The true dot product, rounded once. The Views have one rank and one value type, and their elements pair
/// by index, whatever the two layouts. Waits for `exec`. Throws std::invalid_argument if the extents differ.
template <class Exec, class X, class Y>
auto exact_dot(const Exec& exec, const X& x, const Y& y) {
  return detail::exact::to_value(exec, detail::exact::operands("stiva::exact_dot", exec, x, y));
}

/// Writes into a rank-0 View of the input's value type, and does not wait. Throws std::invalid_argument if
/// that View is not allocated.
template <class Exec, class X, class Y, class Result>
void exact_dot(const Exec& exec, const X& x, const Y& y, const Result& result) {
  detail::exact::to_view(exec, detail::exact::operands("stiva::exact_dot", exec, x, y), result);
}

/// The sum before rounding, to be added to others. Waits for `exec`.
template <class Exec, class X>
ExactAccumulator accumulate_sum(const Exec& exec, const X& x) {
  return detail::exact::to_accumulator(exec, detail::exact::operands("stiva::accumulate_sum", exec, x));
}

/// The dot product before rounding. Waits for `exec`.
template <class Exec, class X, class Y>
ExactAccumulator accumulate_dot(const Exec& exec, const X& x, const Y& y) {
  return detail::exact::to_accumulator(exec, detail::exact::operands("stiva::accumulate_dot", exec, x, y));
}

}  // namespace stiva
