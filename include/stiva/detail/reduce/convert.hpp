// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/arguments/view_checks.hpp>
#include <stiva/detail/launch/faults.hpp>
#include <stiva/detail/layout/view_kinds.hpp>
#include <stiva/detail/reduce/operations.hpp>

namespace stiva::detail::reduction {

/// Whether x, without its fraction, is in the range of the integer type Out.
template <class Out, class T>
KOKKOS_FORCEINLINE_FUNCTION bool fits_in(T x) {
  if constexpr (std::is_integral_v<T>) {
    const auto out = static_cast<Out>(x);
    return static_cast<T>(out) == x && (out > 0) == (x > 0);
  } else {
    constexpr T end = T{2} * static_cast<T>(std::uint64_t{1} << (std::numeric_limits<Out>::digits - 1));
    return x < end && (std::is_signed_v<Out> ? x >= -end : x > -1);
  }
}

/// Turns an operation's result into an element of the output.
template <class Op, class Out = typename Op::Result>
struct Convert {
  using Output = Out;
  using Result = typename Op::Result;
  static constexpr bool is_same = std::is_same_v<Result, Out>;
  static constexpr bool may_not_fit =
      std::is_integral_v<Out> && !std::is_same_v<Out, bool> && !is_same && !std::is_same_v<Result, bool>;
  /// The least of no values is the greatest number of the output's type, not that of the input's.
  static constexpr bool has_own_identity =
      !is_same && is_number<Out> && !is_complex<Out> && requires { Op::side; };

  bool has_values = true;
  std::conditional_t<may_not_fit, Faults, NoFaults> faults = {};

  KOKKOS_FORCEINLINE_FUNCTION Out operator()(const Result& result) const {
    return one(result, has_values, faults);
  }

  /// For segments and keys, where only some outputs have values.
  template <class Reporter>
  KOKKOS_FORCEINLINE_FUNCTION static Out one(const Result& result, [[maybe_unused]] bool has_any,
                                             [[maybe_unused]] const Reporter& report_to) {
    if constexpr (has_own_identity) {
      if (!has_any) return convert_value<Out>(MinOrMax<Out, Op::side>::start());
    }
    if constexpr (may_not_fit) {
      if (!fits_in<Out>(convert_value<Comparable<Result>>(result))) {
        report_to.report({Fault::LargeResult, {8 * sizeof(Out)}});
        return 0;
      }
    }
    return convert_value<Out>(result);
  }
};

/// Calls `launch(convert)` with the Convert for a View of outputs.
template <class Op, class Exec, class OutView, class Launch>
void with_convert(const char* function, const Exec& exec, const OutView& out, bool has_values,
                  const Launch& launch) {
  using Converter = Convert<Op, ElementOf<OutView>>;
  if constexpr (Converter::may_not_fit) {
    with_faults(function, out.label(), out.data(), exec,
                [&](const Faults& faults) { launch(Converter{has_values, faults}); });
  } else {
    launch(Converter{has_values});
  }
}

/// Turns a flat index among some of a View's dimensions into the View's own, one for each. An output of
/// integers takes the index alone, which for several dimensions stays flat.
template <class T, std::size_t Rank, class Out = Extremum<T, Rank>>
struct Unflatten {
  using Result = Extremum<T>;
  using Output = Out;

  std::int64_t begin[Rank] = {};
  std::int64_t extent[Rank] = {};

  template <class View>
  explicit Unflatten(const View& view, unsigned axes = ~0U) {
    const Shape shape = shape_of(view);
    for (int d = 0, own = 0; d < max_rank && own < static_cast<int>(Rank); ++d) {
      if ((axes >> d & 1) == 0) continue;
      begin[own] = begin_of(view, d);
      extent[own++] = d < shape.rank ? shape.extent[d] : 1;
    }
  }

  /// Whether an output of integers holds every index.
  bool fits() const {
    std::int64_t count = 1;
    for (const std::int64_t length : extent) count *= length;
    const std::int64_t lowest = Rank == 1 ? begin[0] : 0;
    return count == 0 || (fits_in<Out>(lowest) && fits_in<Out>(lowest + count - 1));
  }

  KOKKOS_FUNCTION Output operator()(const Extremum<T>& flat) const {
    std::int64_t left = flat.index;
    if constexpr (std::is_integral_v<Out>) {
      return static_cast<Out>(Rank > 1 || left < 0 ? left : begin[0] + left);
    } else if constexpr (Rank == 1) {
      return {flat.value, left < 0 ? -1 : begin[0] + left};
    } else {
      Output output{flat.value, {}};
      for (std::size_t d = Rank; d-- > 0;) {
        output.index[d] = left < 0 ? -1 : begin[d] + left % extent[d];
        if (left > 0) left /= extent[d];
      }
      return output;
    }
  }
  KOKKOS_FUNCTION Output one(const Extremum<T>& flat, bool /*has_any*/, const Faults& /*faults*/) const {
    return (*this)(flat);
  }
};

/// The converter of Op's results, for a View that is reduced along `Rank` axes into `out`.
template <class Op, std::size_t Rank, class View, class OutView>
auto converter_for([[maybe_unused]] const char* function, [[maybe_unused]] const View& view,
                   [[maybe_unused]] unsigned axes, [[maybe_unused]] const OutView& out) {
  using Out = ElementOf<OutView>;
  if constexpr (Op::finds_position) {
    using T = typename Op::Element;
    static_assert(
        (std::is_integral_v<Out> && std::is_signed_v<Out>) || std::is_same_v<Out, Extremum<T, Rank>>,
        "stiva::argmin and argmax: the output must hold signed integers, or stiva::Extremum<T, axes>");
    const Unflatten<T, Rank, Out> convert(view, axes);
    if constexpr (std::is_integral_v<Out>) {
      if (!convert.fits())
        refuse(function, "the integers of " + describe_view(out) + " cannot hold every index of " +
                             describe_view(view));
    }
    return convert;
  } else {
    return Convert<Op, Out>();
  }
}

/// The type that must convert to the output's. A position's converter checks its output itself.
template <class Op, class OutView>
using Stored = std::conditional_t<Op::finds_position, ElementOf<OutView>, typename Op::Result>;

}  // namespace stiva::detail::reduction
