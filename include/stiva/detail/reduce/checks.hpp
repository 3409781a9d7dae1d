// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <bit>

#include <stiva/detail/arguments/view_checks.hpp>
#include <stiva/detail/layout/plan.hpp>
#include <stiva/detail/support/text.hpp>

// The checks of axes and segments, for a View and for a functor.

namespace stiva::detail::reduction {

template <class T>
concept Instance = Kokkos::is_execution_space<T>::value;

template <int Rank, int... Dimensions>
constexpr unsigned mask_of() {
  static_assert(((Dimensions >= 0 && Dimensions < Rank) && ...),
                "stiva reductions: each axis must be at least 0 and below the input's rank");
  constexpr unsigned mask = (0U | ... | (1U << (Dimensions & 31)));
  static_assert(std::popcount(mask) == sizeof...(Dimensions), "stiva reductions: an axis is named twice");
  return mask;
}

/// `second` is as make_axis_plan takes it. `describe()` names the input in a message.
template <class Result, class Exec, class OutView, class Describe>
AxisPlan checked_axis_plan(const char* function, const Exec& exec, const Shape& input, const Shape& second,
                           unsigned mask, const OutView& out, const Describe& describe) {
  if (mask >> input.rank != 0) refuse(function, "an axis is not below the rank of " + describe());
  if (!same_extents(select_axes(input, ~mask), shape_of(out))) {
    refuse(function, "along these axes " + describe() + " reduces to " +
                         extents_text(select_axes(input, ~mask)) + ", but the output is " +
                         describe_view(out));
  }
  const AxisPlan plan = make_axis_plan(input, mask, shape_of(out), second);
  if (plan.kept.size == 0) return plan;
  check_output<Result>(function, exec, out);
  check_no_overlap(function, nullptr, array_of(out));
  return plan;
}

/// False if there are no segments.
template <class Result, class Exec, class Values, class OffsetsView, class OutView>
bool check_segments(const char* function, const Exec& exec, const Values& values, const OffsetsView& offsets,
                    const OutView& out) {
  check_grouping<Result>(function, exec, values, offsets, out);
  // Kokkos' graphs with no rows may have no offsets either.
  if (out.extent(0) == 0 && offsets.extent(0) <= 1) return false;
  if (offsets.extent(0) != out.extent(0) + 1) {
    refuse(function, "the offsets, " + describe_view(offsets) + ", must be one more than the outputs, " +
                         describe_view(out));
  }
  return true;
}

}  // namespace stiva::detail::reduction
