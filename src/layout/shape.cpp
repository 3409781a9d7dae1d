// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/layout/shape.hpp>

#include <algorithm>

namespace stiva::detail {

bool same_extents(const Shape& a, const Shape& b) {
  return std::equal(a.extent, a.extent + a.rank, b.extent, b.extent + b.rank);
}

Shape packed(const Shape& shape) {
  Shape result = shape;
  const auto order = stride_order(shape);
  // Unsigned, because the caller may have yet to refuse extents that overflow.
  std::uint64_t stride = 1;
  for (int i = 0; i < shape.rank; ++i) {
    result.stride[order[i]] = static_cast<std::int64_t>(stride);
    stride *= std::max<std::uint64_t>(shape.extent[order[i]], 1);
  }
  return result;
}

Shape select_axes(const Shape& shape, unsigned axes) {
  Shape selected;
  for (int d = 0; d < shape.rank; ++d) {
    if ((axes >> d & 1) == 0) continue;
    selected.extent[selected.rank] = shape.extent[d];
    selected.stride[selected.rank++] = shape.stride[d];
  }
  return selected;
}

Shape index_shape(const Shape& shape) {
  Shape indices = shape;
  std::uint64_t stride = 1;
  for (int d = shape.rank - 1; d >= 0; --d) {
    indices.stride[d] = static_cast<std::int64_t>(stride);
    stride *= static_cast<std::uint64_t>(shape.extent[d]);
  }
  return indices;
}

Shape broadcast(const Shape& part, unsigned axes, const Shape& whole) {
  Shape shape = whole;
  for (int d = 0, own = 0; d < whole.rank; ++d)
    shape.stride[d] = (axes >> d & 1) != 0 ? part.stride[own++] : 0;
  return shape;
}

std::string join_numbers(std::span<const std::int64_t> numbers, const char* separator) {
  std::string text;
  for (const std::int64_t number : numbers) text += (text.empty() ? "" : separator) + std::to_string(number);
  return text;
}

std::string extents_text(const Shape& shape) {
  return shape.rank == 0 ? "scalar" : join_numbers(std::span(shape.extent, shape.rank), " x ");
}

}  // namespace stiva::detail
