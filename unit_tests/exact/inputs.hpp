// SPDX-License-Identifier: Apache-2.0
#pragma once

// Seeded inputs that are hard to add. They are put together from bits, so that they are the same whatever
// flags the test is built with.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <stiva/detail/exact/format.hpp>

namespace stiva::test {

using detail::exact::Format;

template <class T>
auto bits_of(T x) {
  return std::bit_cast<typename Format<T>::Bits>(x);
}

template <class T>
T from_bits(typename Format<T>::Bits bits) {
  // Under -ffast-math a compiler may replace an infinity that it can see.
  const volatile auto unseen = bits;
  return std::bit_cast<T>(+unseen);
}

template <class T>
T negated(T x) {
  return from_bits<T>(bits_of(x) ^ Format<T>::sign);
}

/// The exponent of the smallest subnormal.
template <class T>
inline constexpr int least_exponent = Format<T>::min_exponent - Format<T>::precision + 1;

/// (1 + fraction / 2^64) * 2^exponent, cut short to fit.
template <class T>
T number(int exponent, std::uint64_t fraction = 0) {
  using F = Format<T>;
  const auto significand =
      static_cast<typename F::Bits>(fraction >> (65 - F::precision)) | F::smallest_normal;
  if (exponent < F::min_exponent) return from_bits<T>(significand >> (F::min_exponent - exponent));
  return from_bits<T>(significand + (exponent - F::min_exponent) * F::smallest_normal);
}

/// x is for a sum, and both are for a dot product.
template <class T>
struct Input {
  std::string name;
  std::vector<T> x, y;
};

template <class T>
class InputMaker {
 public:
  explicit InputMaker(std::uint64_t seed) : random_(seed), seed_(seed) {}

  /// One of each kind, of about `size` elements.
  std::vector<Input<T>> make(int size) {
    constexpr int least = least_exponent<T>, most = F::max_exponent;
    const Range decades{-20, 20}, whole{least, most}, subnormal{least, F::min_exponent + 2};
    const Range huge{most - 2, most};
    const int low = between({least, most});
    const Range anywhere{low, std::min(most, low + between({0, 400}))};
    const Range underflowing{least / 2 - 8, least / 2 + F::precision};
    return {named("12 decades", random(size, decades, decades)),
            named("one binade, one sign", positive(random(size, {0, 0}, {0, 0}))),
            named("some range", random(size, anywhere, {-between({0, 100}), 0})),
            named("whole range", random(size, {least, most - 24}, {-most, 0})),
            named("subnormal", random(size, subnormal, decades)),
            named("products that underflow", random(size, underflowing, underflowing)),
            named("cancelling", with_cancelling(random(3, {-90, -70}, {0, 0}), size, decades)),
            named("cancelling to zero", with_cancelling({}, size, anywhere)),
            named("ill-conditioned", with_cancelling(random(9, subnormal, {0, 0}), size, whole)),
            named("overflow on the way", with_cancelling(random(3, decades, decades), size, huge)),
            named("halfway", with_cancelling(halfway(between({-40, 40})), size, decades)),
            named("halfway, anywhere", with_cancelling(halfway(between({least + 60, most})), size, whole)),
            named("mostly zeros", with_zeros(random(size, decades, decades))),
            named("one infinity", with(random(size, decades, decades), F::infinity | random_sign())),
            named("one NaN", with(random(size, decades, decades), F::infinity | random_sign() | 1))};
  }

 private:
  using F = Format<T>;
  struct Range {
    int low, high;
  };

  int between(Range range) { return range.low + static_cast<int>(random_() % (range.high - range.low + 1)); }
  typename F::Bits random_sign() { return random_() % 2 == 0 ? 0 : F::sign; }

  T draw(Range exponents) {
    const int exponent = between(exponents);
    const T magnitude = number<T>(exponent, random_());
    return from_bits<T>(bits_of(magnitude) | random_sign());
  }

  static void append(Input<T>& input, T x, T y) {
    input.x.push_back(x);
    input.y.push_back(y);
  }

  Input<T> named(const std::string& kind, Input<T> input) const {
    input.name = kind + ", " + std::to_string(input.x.size()) + " elements, seed " + std::to_string(seed_);
    return input;
  }

  Input<T> random(int size, Range of_x, Range of_y) {
    Input<T> input;
    for (int i = 0; i < size; ++i) {
      const T x = draw(of_x);
      append(input, x, draw(of_y));
    }
    return input;
  }

  static Input<T> positive(Input<T> input) {
    for (T& x : input.x) x = from_bits<T>(bits_of(x) & ~F::sign);
    for (T& y : input.y) y = from_bits<T>(bits_of(y) & ~F::sign);
    return input;
  }

  /// A number and half its last place, alone or with the least there is to tip the tie.
  Input<T> halfway(int exponent) {
    Input<T> input;
    append(input, draw({exponent, exponent}), 1);
    append(input, from_bits<T>(bits_of(number<T>(exponent - F::precision)) | random_sign()), 1);
    if (random_() % 2 == 0) append(input, from_bits<T>(1 | random_sign()), number<T>(least_exponent<T>));
    return input;
  }

  /// Hides the input among pairs that cancel in both the sum and the dot product.
  Input<T> with_cancelling(Input<T> input, int size, Range exponents) {
    for (int pair = 0; pair < size / 2; ++pair) {
      const T x = draw(exponents), y = draw(exponents);
      append(input, x, y);
      append(input, negated(x), y);
    }
    for (std::size_t i = input.x.size(); i > 1; --i) {
      const std::size_t other = random_() % i;
      std::swap(input.x[i - 1], input.x[other]);
      std::swap(input.y[i - 1], input.y[other]);
    }
    return input;
  }

  Input<T> with_zeros(Input<T> input) {
    for (T& x : input.x) x = random_() % 700 == 0 ? x : from_bits<T>(random_sign());
    return input;
  }

  Input<T> with(Input<T> input, typename F::Bits special) {
    if (!input.x.empty()) input.x[random_() % input.x.size()] = from_bits<T>(special);
    return input;
  }

  std::mt19937_64 random_;
  std::uint64_t seed_;
};

/// Calls `check(input)` with every kind, at sizes on both sides of the kernels' blocks and tiles.
template <class T, class Check>
void for_each_input(const Check& check) {
  std::uint64_t seed = 0;
  for (const int size : {0, 1, 2, 3, 15, 17, 127, 129, 511, 530, 2047, 2050, 4100, 9001, 70001}) {
    for (int round = 0; round < (size < 1000 ? 6 : 1); ++round) {
      for (const Input<T>& input : InputMaker<T>(++seed).make(size)) check(input);
    }
  }
}

}  // namespace stiva::test
