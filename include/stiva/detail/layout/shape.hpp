// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include <stiva/errors.hpp>

// The extents, strides and address of a View as plain data, for compiled code that serves every type of View.

namespace stiva::detail {

inline constexpr int max_rank = 8;

/// A View's extents and strides, in elements, in the View's own order.
struct Shape {
  int rank = 0;
  std::int64_t extent[max_rank] = {};
  std::int64_t stride[max_rank] = {};

  bool operator==(const Shape&) const = default;
};

inline bool is_empty(const Shape& shape) {
  for (int d = 0; d < shape.rank; ++d)
    if (shape.extent[d] == 0) return true;
  return false;
}

inline std::int64_t element_count(const Shape& shape) {
  std::int64_t count = 1;
  for (int d = 0; d < shape.rank; ++d) count *= shape.extent[d];
  return count;
}

/// The offset of the last element of a shape that has one. View::span() can fall short of it.
inline std::int64_t last_offset(const Shape& shape) {
  std::int64_t offset = 0;
  for (int d = 0; d < shape.rank; ++d) offset += (shape.extent[d] - 1) * shape.stride[d];
  return offset;
}

/// Whether both hold their elements in the same order and without gaps, so that one memcpy copies them.
inline bool is_contiguous_copy(const Shape& a, const Shape& b) {
  // Each dimension's stride must be the size of those before it. This runs for every small copy, where making
  // a Plan would cost too much.
  const std::int64_t count = element_count(a);
  for (std::int64_t run = 1; run < count;) {
    int d = 0;
    while (d < a.rank && (a.extent[d] == 1 || a.stride[d] != run)) ++d;
    if (d == a.rank || b.stride[d] != run) return false;
    run *= a.extent[d];
  }
  return true;
}

inline bool is_dense(const Shape& shape) { return is_contiguous_copy(shape, shape); }

/// Orders strides. A stride of 0 reads the same elements again, so it counts as the longest.
inline bool is_shorter(std::int64_t stride, std::int64_t other) {
  return static_cast<std::uint64_t>(stride) - 1 < static_cast<std::uint64_t>(other) - 1;
}

/// The dimensions from the shortest stride to the longest. Equal ones keep their order.
inline std::array<int, max_rank> stride_order(const Shape& shape) {
  std::array<int, max_rank> order{};
  for (int d = 0; d < shape.rank; ++d) {
    int place = d;
    for (; place > 0 && is_shorter(shape.stride[d], shape.stride[order[place - 1]]); --place)
      order[place] = order[place - 1];
    order[place] = d;
  }
  return order;
}

STIVA_API bool same_extents(const Shape& a, const Shape& b);
/// The same extents and order of dimensions, without gaps.
STIVA_API Shape packed(const Shape& shape);
/// The dimensions whose bits are set in `axes`.
STIVA_API Shape select_axes(const Shape& shape, unsigned axes);
/// A Shape whose offsets are the indices of `shape`'s elements, the first dimension being most significant.
STIVA_API Shape index_shape(const Shape& shape);

/// Stretches `part` to the extents of `whole`. The dimensions in `axes` get the strides of `part`, and the
/// others a stride of 0.
STIVA_API Shape broadcast(const Shape& part, unsigned axes, const Shape& whole);

STIVA_API std::string join_numbers(std::span<const std::int64_t> numbers, const char* separator);
/// "2 x 3", or "scalar".
STIVA_API std::string extents_text(const Shape& shape);

/// The elements of a View of any type. It owns nothing.
struct Array {
  std::byte* data;
  std::int64_t element_size;
  Shape shape;
};

inline std::int64_t bytes_in(const Array& array) { return element_count(array.shape) * array.element_size; }

/// From the first element to the end of the last.
inline std::size_t bytes_spanned(const Array& array) {
  return is_empty(array.shape) ? 0 : (last_offset(array.shape) + 1) * array.element_size;
}

/// Indices [first, first + count) of one dimension.
inline Array slice(Array array, int dimension, std::int64_t first, std::int64_t count) {
  array.data += first * array.shape.stride[dimension] * array.element_size;
  array.shape.extent[dimension] = count;
  return array;
}

}  // namespace stiva::detail
