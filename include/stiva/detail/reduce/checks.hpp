// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/layout/plan.hpp>
#include <stiva/detail/reduce/numbers.hpp>
#include <stiva/detail/runtime/accessible.hpp>

namespace stiva::detail::reduction {

template <class View>
using ElementOf = typename View::non_const_value_type;

[[noreturn]] STIVA_API void throw_unequal_extents(const char* function, std::string_view x_label,
                                                  const Shape& x, std::string_view y_label, const Shape& y);
[[noreturn]] STIVA_API void throw_wrong_output(const char* function, std::string_view input_label,
                                               const Shape& input, unsigned axes,
                                               std::string_view output_label, const Shape& output);
[[noreturn]] STIVA_API void throw_unallocated_result(const char* function);

/// Throws if two outputs are one element, or if an output is an input. A null `input` is not compared.
STIVA_API void check_no_overlap(const char* function, const void* input, const Shape& input_shape,
                                const void* output, const Shape& output_shape, std::size_t element_bytes);

template <class Exec, class View>
void check_reachable(const char* function, const Exec& exec, const View& view) {
  static_assert(Kokkos::SpaceAccessibility<Exec, typename View::memory_space>::accessible,
                "stiva reductions: the instance must be able to reach the memory space of every View, the "
                "result's too");
  check_accessible_if_checking(exec, function, view);
}

template <class Op, class Exec, class View>
void check_input(const char* function, const Exec& exec, const View& view) {
  static_assert(!Op::needs_order || !is_complex<ElementOf<View>>,
                "stiva reductions: complex numbers have no order, so min, max, argmin, argmax and statistics "
                "do not take them");
  check_reachable(function, exec, view);
}

template <class Result, class Exec, class View>
void check_output(const char* function, const Exec& exec, const View& view) {
  static_assert(!std::is_const_v<typename View::value_type>,
                "stiva reductions: the result must not be const");
  static_assert(std::is_constructible_v<ElementOf<View>, Result> || is_half<Result>,
                "stiva reductions: the result View must be able to hold what the reduction returns");
  if (view.data() == nullptr) throw_unallocated_result(function);
  check_reachable(function, exec, view);
}

}  // namespace stiva::detail::reduction
