// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/arguments/view_checks.hpp>
#include <stiva/detail/reduce/checks.hpp>
#include <stiva/detail/reduce/device.hpp>
#include <stiva/detail/reduce/host.hpp>
#include <stiva/detail/reduce/host_axes.hpp>
#include <stiva/detail/reduce/moments.hpp>
#include <stiva/detail/reduce/operations.hpp>
#include <stiva/detail/reduce/run_segments.hpp>
#include <stiva/detail/reduce/view_terms.hpp>

// Checks the arguments of a named reduction, strips its Views down to pointers and shapes, and runs it.

namespace stiva::detail::reduction {

/// Returns the value, or writes it to the one View in `result`.
template <class Op, class Exec, class Converter, class... Out>
auto reduce_whole(const char* function, const Exec& exec, const Source<Op>& source, const Plan& plan,
                  const Converter& convert, const Out&... result) {
  using Output = typename Converter::Output;
  static_assert((may_have_rank<Out>(0) && ...),
                "stiva reductions: without axes, the result must be a View of rank 0");
  using Given = std::conditional_t<is_number<typename Op::Result>, typename Op::Result, Output>;
  (check_rank(function, result, 0), ...);
  (check_output<Given>(function, exec, result), ...);
  if constexpr (is_device<Exec>) {
    Launcher launcher(exec);
    [[maybe_unused]] const Output output =
        reduce_on_device(function, launcher, source, plan, convert, result.data()...);
    if constexpr (sizeof...(Out) == 0) return output;
  } else if constexpr (sizeof...(Out) == 0) {
    return convert(reduce_on_host(function, exec, source, plan));
  } else {
    ((*result.data() = convert(reduce_on_host(function, exec, source, plan))), ...);
  }
}

template <class Op, class Exec, class... Out>
auto deliver(const char* function, const Exec& exec, const Source<Op>& source, const Plan& plan,
             const Out&... result) {
  static_assert(
      sizeof...(Out) <= 1 && (AnyView<Out> && ...),
      "stiva reductions: after the input comes nothing, a View for the result, or axes, segments or "
      "keys and a View");
  if constexpr (sizeof...(Out) == 0) {
    return reduce_whole(function, exec, source, plan, Convert<Op>());
  } else {
    with_convert<Op>(function, exec, result..., plan.size > 0, [&](const auto& convert) {
      reduce_whole(function, exec, source, plan, convert, result...);
    });
  }
}

template <template <class> class Op, class View>
struct OperationFor {
  static_assert(is_number<ElementOf<View>>,
                "stiva reductions: elements must be integers, floating-point numbers or Kokkos::complex");
  using type = Op<ElementOf<View>>;
  static_assert(!type::needs_order || !is_complex<ElementOf<View>>,
                "stiva reductions: complex numbers have no order, so min, max, argmin, argmax and statistics "
                "do not take them");
};

template <template <class> class Operation, class Exec, class View, class... Out>
auto reduce(const char* function, const Exec& exec, const View& view, const Out&... result) {
  using Op = typename OperationFor<Operation, View>::type;
  check_reachable(function, exec, view);
  const Shape shape = shape_of(view);
  if constexpr (Op::finds_position) {
    constexpr std::size_t rank = PlainView<View>::rank() > 1 ? PlainView<View>::rank() : 1;
    static_assert(
        sizeof...(Out) <= 1 && (std::is_same_v<ElementOf<Out>, Extremum<ElementOf<View>, rank>> && ...),
        "stiva::argmin and argmax: the result must be a View of stiva::Extremum<T, rank>");
    return reduce_whole<Op>(function, exec, {view.data()}, make_plan(shape, index_shape(shape)),
                            Unflatten<ElementOf<View>, rank>(view), result...);
  } else {
    return deliver<Op>(function, exec, {view.data()}, make_plan(shape), result...);
  }
}

/// `second` is the Shape that gives the operation its y, and `others` is the second View or nothing.
template <class Op, int... Dimensions, class Exec, class View, class OutView, class... Other>
void reduce_along(const char* function, const Exec& exec, const View& view, const Shape& second,
                  const OutView& out, const Other&... other) {
  constexpr int rank = PlainView<View>::rank();
  constexpr unsigned mask = mask_of<rank, Dimensions...>();
  static_assert(DynRankViewKind<View> || may_have_rank<OutView>(rank - sizeof...(Dimensions)),
                "stiva reductions: the output's rank must be the input's, less the number of axes");
  const AxisPlan plan = checked_axis_plan<Stored<Op, OutView>>(function, exec, shape_of(view), second, mask,
                                                               out, [&] { return describe_view(view); });
  if (plan.kept.size == 0) return;
  for (const Array& elements : {array_of(view), array_of(other)...})
    check_no_overlap(function, plan.reduced.size > 0 ? &elements : nullptr, array_of(out));

  const auto run = [&](const auto& convert) {
    if constexpr (!is_device<Exec>) {
      reduce_axes_on_host<Op>(function, exec, {view.data(), other.data()...}, plan, out.data(), convert);
    } else {
      Launcher launcher(exec);
      reduce_axes_on_device<Op>(function, launcher, {view.data(), other.data()...}, plan, out.data(),
                                convert);
    }
  };
  if constexpr (Op::finds_position)
    run(converter_for<Op, std::max<std::size_t>(sizeof...(Dimensions), 1)>(function, view, mask, out));
  else
    with_convert<Op>(function, exec, out, plan.reduced.size > 0, run);
}

template <template <class> class Operation, class Exec, class View, int... Dimensions, class OutView>
void reduce(const char* function, const Exec& exec, const View& view, const Axes<Dimensions...>& /*axes*/,
            const OutView& out) {
  using Op = typename OperationFor<Operation, View>::type;
  constexpr unsigned mask = mask_of<PlainView<View>::rank(), Dimensions...>();
  check_reachable(function, exec, view);
  const Shape shape = shape_of(view);
  reduce_along<Op, Dimensions...>(
      function, exec, view,
      Op::finds_position ? broadcast(index_shape(select_axes(shape, mask)), mask, shape) : Shape(), out);
}

template <template <class> class Operation, class Exec, class View, class OffsetsView, class OutView>
void reduce(const char* function, const Exec& exec, const View& view, const Segments<OffsetsView>& segments,
            const OutView& out) {
  using Op = typename OperationFor<Operation, View>::type;
  check_reachable(function, exec, view);
  if (!check_segments<Stored<Op, OutView>>(function, exec, view, segments.offsets, out)) return;
  const auto values = sequence_of(view);
  auto convert = converter_for<Op, 1>(function, view, 1, out);
  with_faults(function, out.label(), out.data(), exec, [&](const Faults& faults) {
    reduce_segments(
        function, exec,
        SegmentJob<ViewTerms<Op, decltype(convert)>, ElementOf<OffsetsView>>{
            {{}, values, convert}, {sequence_of(segments.offsets), values.size}, sequence_of(out), faults});
  });
}

template <template <class> class Operation, class Exec, class XView, class YView, class... Out>
auto reduce_pair(const char* function, const Exec& exec, const XView& x, const YView& y,
                 const Out&... result) {
  using Op = typename OperationFor<Operation, XView>::type;
  static_assert(ranks_may_agree<XView, YView> && std::is_same_v<ElementOf<XView>, ElementOf<YView>>,
                "stiva reductions: the two Views must have one rank and one value type");
  check_reachable(function, exec, x);
  check_reachable(function, exec, y);
  check_same_extents(function, x, y);
  return deliver<Op>(function, exec, {x.data(), y.data()}, make_plan(shape_of(x), shape_of(y)), result...);
}

/// y has the extents of x, or only those of its axes.
template <template <class> class Operation, class Exec, class XView, class YView, int... Dimensions,
          class OutView>
void reduce_pair(const char* function, const Exec& exec, const XView& x, const YView& y,
                 const Axes<Dimensions...>& /*axes*/, const OutView& out) {
  using Op = typename OperationFor<Operation, XView>::type;
  constexpr unsigned mask = mask_of<PlainView<XView>::rank(), Dimensions...>();
  static_assert(
      (ranks_may_agree<XView, YView> || may_have_rank<YView>(sizeof...(Dimensions))) &&
          std::is_same_v<ElementOf<XView>, ElementOf<YView>>,
      "stiva::dot: the second View must have the first's value type, and its rank or that of the axes");
  check_reachable(function, exec, x);
  check_reachable(function, exec, y);
  const Shape whole = shape_of(x), second = shape_of(y);
  const bool is_shared = same_extents(select_axes(whole, mask), second);
  if (!is_shared && !same_extents(whole, second))
    refuse(function,
           describe_view(y) + " has neither the extents of " + describe_view(x) + " nor those of its axes");
  reduce_along<Op, Dimensions...>(function, exec, x, is_shared ? broadcast(second, mask, whole) : second, out,
                                  y);
}

}  // namespace stiva::detail::reduction
