// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/detail/copy/operand.hpp>

namespace stiva::detail::copying {

inline std::int64_t element_count(const Shape& shape) {
  std::int64_t count = 1;
  for (int d = 0; d < shape.rank; ++d) count *= shape.extent[d];
  return count;
}

inline std::int64_t bytes_in(const Array& array) { return element_count(array.shape) * array.element_size; }

/// Indices [first, first + count) of one dimension.
inline Array slice(Array array, int dimension, std::int64_t first, std::int64_t count) {
  array.data += first * array.shape.stride[dimension] * array.element_size;
  array.shape.extent[dimension] = count;
  return array;
}

/// Whether both hold their elements in the same order and without gaps.
inline bool is_one_run(const Shape& a, const Shape& b) {
  // Builds up the run, dimension by dimension. It is on the path of the smallest copies, so it makes no plan.
  const std::int64_t count = element_count(a);
  for (std::int64_t run = 1; run < count;) {
    int d = 0;
    while (d < a.rank && (a.extent[d] == 1 || a.stride[d] != run)) ++d;
    if (d == a.rank || b.stride[d] != run) return false;
    run *= a.extent[d];
  }
  return true;
}

inline bool is_dense(const Shape& shape) { return is_one_run(shape, shape); }

}  // namespace stiva::detail::copying
