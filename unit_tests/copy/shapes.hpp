// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <stiva/detail/copy/operand.hpp>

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

}  // namespace stiva::test
