// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <random>
#include <string>
#include <vector>

#include <stiva/detail/copy/operand.hpp>

#include "support/seed.hpp"

namespace stiva::test {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed_from(seed)) {}

  /// Both ends included. Unlike the standard distributions, the same everywhere.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool one_in(int chances) { return between(1, chances) == 1; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

 private:
  std::mt19937_64 engine_;
};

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
