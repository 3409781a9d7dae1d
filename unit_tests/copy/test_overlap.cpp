// SPDX-License-Identifier: Apache-2.0
#include "layout/overlap.hpp"

#include <algorithm>

#include <gtest/gtest.h>

#include "copy/shapes.hpp"
#include "support/random.hpp"

namespace stiva::test {
namespace {

using detail::repeats_elements;
using detail::Shape;
using detail::share_memory;

Shape any_small_shape(Random& random) {
  Shape shape;
  shape.rank = static_cast<int>(between(random, 0, 4));
  const std::int64_t factor = one_of(random, {1, 1, 2, 3, 6});
  for (int d = 0; d < shape.rank; ++d) {
    shape.extent[d] = between(random, 1, 5);
    shape.stride[d] = between(random, 0, one_of(random, {4, 20, 60})) * (one_in(random, 4) ? 1 : factor);
  }
  return shape;
}

/// The memory is never touched.
detail::Array array_at(std::int64_t byte, std::int64_t element_size, const Shape& shape) {
  return {reinterpret_cast<std::byte*>(4096 + byte), element_size, shape};
}

TEST(Overlap, AgreesWithBruteForce) {
  Random random(1);
  int overlapping = 0;
  constexpr int rounds = 50'000;
  for (int round = 0; round < rounds; ++round) {
    const Shape a = any_small_shape(random);
    const Shape b = any_small_shape(random);
    const std::int64_t size = one_of(random, {1, 4, 12});
    const std::int64_t distance =
        between(random, -60, 60) * size + (one_in(random, 4) ? between(random, 0, size - 1) : 0);
    bool expected = false;
    const auto offsets_in_b = offsets_in(b);
    for (const std::int64_t in_a : offsets_in(a))
      for (const std::int64_t in_b : offsets_in_b)
        expected |= std::abs((in_b - in_a) * size + distance) < size;
    overlapping += expected ? 1 : 0;
    ASSERT_EQ(share_memory(array_at(0, size, a), array_at(distance, size, b)), expected)
        << text_of(a) << " and" << text_of(b) << ", " << distance << " bytes apart, of size " << size;
  }
  EXPECT_GT(overlapping, rounds / 10);
  EXPECT_LT(overlapping, rounds / 2);
}

TEST(Overlap, WithinOneViewAgreesWithBruteForce) {
  Random random(2);
  for (int round = 0; round < 50'000; ++round) {
    const Shape shape = any_small_shape(random);
    auto offsets = offsets_in(shape);
    std::ranges::sort(offsets);
    ASSERT_EQ(repeats_elements(shape), std::ranges::adjacent_find(offsets) != offsets.end())
        << text_of(shape);
  }
}

// A walk over the elements of any of these would not end.
TEST(Overlap, IsDecidedWhateverTheExtents) {
  constexpr std::int64_t many = 100'000'000'000'000;
  const auto shares = [](const Shape& a, std::int64_t distance, const Shape& b) {
    return share_memory(array_at(0, 8, a), array_at(8 * distance, 8, b));
  };
  EXPECT_FALSE(shares({1, {many}, {4}}, 1, {1, {many}, {6}}));
  EXPECT_TRUE(shares({1, {many}, {4}}, 2, {1, {many}, {6}}));
  EXPECT_FALSE(shares({2, {2, many}, {1, 8}}, 2, {2, {2, many}, {1, 12}}));

  constexpr std::int64_t side = 100'003;
  const Shape face{3, {2, side - 4, side - 4}, {1, side, side * side}};
  EXPECT_FALSE(shares(face, side - 2, face));
  EXPECT_TRUE(shares(face, side - 1, face));
  const Shape coarse{3, {side / 2, side / 2, side / 2}, {2, 2 * side, 2 * side * side}};
  for (const std::int64_t distance : {std::int64_t{1}, side, side * side + side + 1})
    EXPECT_FALSE(shares(coarse, distance, coarse));
  EXPECT_FALSE(repeats_elements(coarse));

  Shape block{8, {}, {}};
  for (std::int64_t d = 0, stride = 1; d < 8; ++d, stride *= 101) {
    block.extent[d] = 50;
    block.stride[d] = stride;
  }
  for (const std::int64_t stride : block.stride) {
    EXPECT_FALSE(shares(block, 50 * stride, block));
    EXPECT_TRUE(shares(block, 49 * stride, block));
  }
}

}  // namespace
}  // namespace stiva::test
