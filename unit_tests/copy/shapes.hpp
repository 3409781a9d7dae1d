// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include <stiva/detail/copy/operand.hpp>

#include "support/random.hpp"

namespace stiva::test {

/// The offset of every element, first index fastest.
inline std::vector<std::int64_t> offsets_in(const detail::Shape& shape) {
  std::vector<std::int64_t> offsets{0};
  for (int d = 0; d < shape.rank; ++d) {
    const std::size_t earlier = offsets.size();
    for (std::int64_t i = 1; i < shape.extent[d]; ++i)
      for (std::size_t n = 0; n < earlier; ++n) offsets.push_back(offsets[n] + i * shape.stride[d]);
  }
  return offsets;
}

inline std::string text_of(const detail::Shape& shape) {
  std::string text;
  for (int d = 0; d < shape.rank; ++d)
    text.append(" ")
        .append(std::to_string(shape.extent[d]))
        .append(":")
        .append(std::to_string(shape.stride[d]));
  return text;
}

/// Left, right or any other order of dimensions, with a few gaps.
inline detail::Shape with_any_strides(Random& random, detail::Shape shape, bool may_repeat) {
  std::vector<int> order(shape.rank);
  std::iota(order.begin(), order.end(), 0);
  if (one_in(random, 3)) std::ranges::reverse(order);
  if (one_in(random, 3))
    for (int d = 1; d < shape.rank; ++d) std::swap(order[d], order[between(random, 0, d)]);
  std::int64_t stride = 1;
  std::int64_t gaps = between(random, 0, 2);
  for (const int d : order) {
    if (gaps > 0 && one_in(random, 2)) {
      stride += between(random, 1, std::min<std::int64_t>(stride, 4));
      --gaps;
    }
    shape.stride[d] = may_repeat && one_in(random, 20) ? 0 : stride;
    stride *= shape.extent[d];
  }
  return shape;
}

}  // namespace stiva::test
