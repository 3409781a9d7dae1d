// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/reduce/checks.hpp>

#include <stdexcept>
#include <string>

#include <stiva/detail/support/text.hpp>

#include "layout/overlap.hpp"

namespace stiva::detail::reduction {
namespace {

std::string extents_text(const Shape& shape) {
  std::string text;
  for (int d = 0; d < shape.rank; ++d) text += (d == 0 ? "" : " x ") + std::to_string(shape.extent[d]);
  return text;
}

std::string describe(std::string_view label, const Shape& shape) {
  return (label.empty() ? "an unlabelled View" : quote(label)) + " (" + extents_text(shape) + ")";
}

}  // namespace

void throw_unequal_extents(const char* function, std::string_view x_label, const Shape& x,
                           std::string_view y_label, const Shape& y) {
  throw std::invalid_argument(function + (": the extents of " + describe(x_label, x)) + " and " +
                              describe(y_label, y) + " differ");
}

void throw_wrong_output(const char* function, std::string_view input_label, const Shape& input, unsigned axes,
                        std::string_view output_label, const Shape& output) {
  throw std::invalid_argument(function + (": along these axes " + describe(input_label, input)) +
                              " reduces to " + extents_text(select_axes(input, ~axes)) +
                              ", but the output is " + describe(output_label, output));
}

void check_no_overlap(const char* function, const void* input, const Shape& input_shape, const void* output,
                      const Shape& output_shape, std::size_t element_bytes) {
  const auto array = [&](const void* data, const Shape& shape) {
    return copying::Array{static_cast<std::byte*>(const_cast<void*>(data)),
                          static_cast<std::int64_t>(element_bytes), shape};
  };
  if (copying::repeats_elements(output_shape)) {
    throw std::invalid_argument(function + (": the strides of the output (" + extents_text(output_shape)) +
                                ") give one element several indices");
  }
  if (input != nullptr && copying::share_memory(array(input, input_shape), array(output, output_shape))) {
    throw std::invalid_argument(
        function + (": the output shares elements with the input (" + extents_text(input_shape)) + ")");
  }
}

void throw_unallocated_result(const char* function) {
  throw std::invalid_argument(function + std::string(": the View for the result is not allocated"));
}

}  // namespace stiva::detail::reduction
