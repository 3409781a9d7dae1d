// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

#include <gtest/gtest.h>

// Unlike the standard distributions, these draw the same numbers with every standard library.
namespace stiva::test {

/// Starts from a property test's own seed, unless --gtest_random_seed=N asks for other inputs.
struct Random : std::mt19937 {
  explicit Random(unsigned own_seed) : std::mt19937(own_seed + 1000U * GTEST_FLAG_GET(random_seed)) {}
};

inline std::int64_t below(Random& random, std::int64_t bound) {
  return static_cast<std::int64_t>(random()) % bound;
}

/// Both ends included.
inline std::int64_t between(Random& random, std::int64_t low, std::int64_t high) {
  return low + below(random, high - low + 1);
}

inline bool one_in(Random& random, int chances) { return below(random, chances) == 0; }

template <class T>
T one_of(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[below(random, std::ssize(choices))];
}

}  // namespace stiva::test
