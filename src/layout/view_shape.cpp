// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/layout/view_shape.hpp>

#include <stdexcept>
#include <string>

#include <stiva/detail/support/text.hpp>

namespace stiva::detail {
namespace {

[[noreturn]] void refuse(const Label& label, std::span<const RequestedDimension> dimensions,
                         const std::string& cause) {
  std::string extents;
  for (const RequestedDimension& dimension : dimensions)
    extents += (extents.empty() ? "" : " x ") + std::to_string(dimension.extent);
  throw std::invalid_argument("stiva: cannot make " + quote(label.text) + " with extents " + extents + ": " +
                              cause);
}

}  // namespace

void throw_bad_shape(const Label& label, std::span<const RequestedDimension> dimensions,
                     std::size_t element_size) {
  for (std::size_t i = 0; i < dimensions.size(); ++i) {
    const RequestedDimension& dimension = dimensions[i];
    const std::string name = "extent " + std::to_string(i);
    if (dimension.extent < 0)
      refuse(label, dimensions,
             name + " is negative (as an unsigned number, " +
                 std::to_string(static_cast<std::uint64_t>(dimension.extent)) + ')');
    if (dimension.fixed >= 0 && dimension.extent != dimension.fixed)
      refuse(label, dimensions, "the View's type fixes " + name + " at " + std::to_string(dimension.fixed));
  }
  refuse(label, dimensions,
         "at " + std::to_string(element_size) + " bytes an element, that is more than a machine can address");
}

void throw_extra_extent(const Label& label, std::size_t rank, std::size_t place, std::int64_t extent) {
  throw std::invalid_argument("stiva: cannot make " + quote(label.text) + " with extent " +
                              std::to_string(place) + " of " + std::to_string(extent) +
                              ": the View's rank is " + std::to_string(rank));
}

std::size_t strided_bytes(const Label& label, std::span<const RequestedDimension> dimensions,
                          std::size_t element_size) {
  std::int64_t span = 1;
  for (const RequestedDimension& dimension : dimensions) {
    std::int64_t reach = 0;
    if (dimension.extent == 1) continue;
    if (dimension.stride < 0 || __builtin_mul_overflow(dimension.extent - 1, dimension.stride, &reach) ||
        __builtin_add_overflow(span, reach, &span) ||
        span > INT64_MAX / static_cast<std::int64_t>(element_size))
      refuse(label, dimensions,
             "the stride " + std::to_string(dimension.stride) + " is negative or too large");
  }
  return static_cast<std::size_t>(span) * element_size;
}

}  // namespace stiva::detail
