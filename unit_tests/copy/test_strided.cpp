// SPDX-License-Identifier: Apache-2.0
// Copies of any element size, shape, strides and places, against a loop over the elements. They are given to
// the engine without types, so a build with no device can call host memory a device's and take the same
// routes.
#include <stiva/detail/copy/engine.hpp>

#include <algorithm>
#include <cstring>

#include <stiva/pool.hpp>

#include "copy/shapes.hpp"
#include "support/backends.hpp"
#include "support/random.hpp"
#include "support/views.hpp"

namespace stiva::test {
namespace {

using detail::Shape;
using detail::copying::Place;

auto untouched() { return Kokkos::view_alloc("side", Kokkos::WithoutInitializing); }

/// The memory of one side of a copy, with a margin at each end, in any place.
class Side {
 public:
  explicit Side(std::size_t capacity)
      : host_(untouched(), capacity),
        pinned_(untouched(), capacity),
        shared_(untouched(), capacity),
        device_(untouched(), capacity) {}

  /// Fills the memory with noise.
  detail::copying::Operand prepare(Random& random, Place place, std::int64_t margin, std::int64_t size,
                                   const Shape& shape) {
    place_ = place;
    expected.resize(2 * margin + (detail::last_offset(shape) + 1) * size);
    if (expected.size() > host_.size()) throw std::length_error("the test's memory is too small");
    auto noise = static_cast<std::uint64_t>(between(random, 0, 1 << 30));
    for (std::size_t i = 0; i + sizeof(noise) <= expected.size(); i += sizeof(noise)) {
      noise = (noise ^ (noise >> 29)) * 0x9E3779B97F4A7C15 + 1;
      std::memcpy(&expected[i], &noise, sizeof(noise));
    }
    if (place == Place::Device)
      holding(device_, expected);
    else
      std::memcpy(data(), expected.data(), expected.size());
    return {
        {reinterpret_cast<std::byte*>(data() + margin), size, shape}, place, "", nullptr, [](const void*) {
          return std::string();
        }};
  }

  bool is_as_expected() const {
    if (place_ == Place::Device)
      copy_elements<Kokkos::HostSpace, DeviceSpace>(host_.data(), data(), expected.size());
    return std::memcmp(place_ == Place::Device ? host_.data() : data(), expected.data(), expected.size()) ==
           0;
  }

  std::vector<char> expected;

 private:
  using DeviceSpace = DefaultExec::memory_space;
  template <class Space>
  using Bytes = Kokkos::View<char*, Space>;

  char* data() const {
    return std::array{host_.data(), pinned_.data(), shared_.data(), device_.data()}[static_cast<int>(place_)];
  }

  Bytes<Kokkos::HostSpace> host_;
  Bytes<Kokkos::SharedHostPinnedSpace> pinned_;
  Bytes<Kokkos::SharedSpace> shared_;
  Bytes<DeviceSpace> device_;
  Place place_ = Place::Host;
};

struct Bench {
  Side to, from;
  Random random{3};

  explicit Bench(std::size_t capacity) : to(capacity), from(capacity) {}

  template <class Exec>
  testing::AssertionResult copies(std::int64_t size, Place to_place, const Shape& to_shape, Place from_place,
                                  const Shape& from_shape) {
    const std::int64_t to_margin = one_of<std::int64_t>(random, {64, 64, 64 + size});
    const std::int64_t from_margin = one_of<std::int64_t>(random, {64, 64, 64 + size});
    const auto target = to.prepare(random, to_place, to_margin, size, to_shape);
    const auto source = from.prepare(random, from_place, from_margin, size, from_shape);
    detail::copying::EngineFor<Exec>::copy_and_wait("test", Exec(), target, source);

    const auto to_offsets = offsets_in(to_shape);
    const auto from_offsets = offsets_in(from_shape);
    for (std::size_t n = 0; n < to_offsets.size(); ++n)
      std::memcpy(&to.expected[to_margin + to_offsets[n] * size],
                  &from.expected[from_margin + from_offsets[n] * size], size);
    if (to.is_as_expected() && from.is_as_expected()) return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "size " << size << ", from place " << static_cast<int>(from_place) << text_of(from_shape)
           << " to place " << static_cast<int>(to_place) << text_of(to_shape);
  }
};

Shape any_extents(Random& random, std::int64_t most_elements) {
  Shape shape;
  shape.rank = static_cast<int>(between(random, 0, detail::max_rank));
  for (int d = 0; d < shape.rank; ++d) {
    shape.extent[d] =
        between(random, 1, std::min(most_elements, one_of<std::int64_t>(random, {2, 3, 5, 40, 150, 3000})));
    most_elements /= shape.extent[d];
  }
  return shape;
}

STIVA_BACKEND_SUITE(StridedCopy);

TYPED_TEST(StridedCopy, OfAnyShapeBetweenAnyPlaces) {
  Bench bench(4 << 20);
  Random& random = bench.random;
  // Managed pages move slowly.
  const auto any_place = [&] {
    return one_in(random, 16) ? Place::Shared
                              : one_of(random, {Place::Host, Place::Pinned, Place::Device, Place::Device});
  };
  for (int round = 0; round < 1000; ++round) {
    const std::int64_t size = one_of(random, {1, 2, 3, 4, 4, 8, 8, 12, 16, 40});
    const Shape extents = any_extents(random, one_of(random, {300, 20'000}));
    const Shape to = with_any_strides(random, extents, false);
    const Shape from = with_any_strides(random, extents, true);
    const Place to_place = any_place();
    ASSERT_TRUE(bench.copies<TypeParam>(size, to_place, to, any_place(), from));
  }
}

TYPED_TEST(StridedCopy, OfEightDimensionsAndElementsOfSeveralWords) {
  const Shape left{8, {2, 3, 2, 2, 2, 2, 2, 2}, {1, 2, 6, 12, 24, 48, 96, 192}};
  const Shape right{8, {2, 3, 2, 2, 2, 2, 2, 2}, {192, 64, 32, 16, 8, 4, 2, 1}};
  EXPECT_TRUE(Bench(8192).copies<TypeParam>(12, Place::Device, left, Place::Device, right));
}

TEST(StagedCopy, GoesInPiecesWhenLarge) {
  // One index of the slowest dimension is more than a piece already.
  const Shape dense{3, {1031, 257, 2}, {1, 1031, 1031 * 257}};
  const Shape padded{3, {1031, 257, 2}, {1, 1032, 1032 * 257}};
  const Shape reversed{3, {1031, 257, 2}, {514, 2, 1}};
  Bench bench(68 << 20);
  EXPECT_TRUE(bench.copies<DefaultExec>(128, Place::Device, reversed, Place::Host, padded));
  EXPECT_TRUE(bench.copies<DefaultExec>(128, Place::Host, padded, Place::Device, dense));
  EXPECT_TRUE(bench.copies<DefaultExec>(128, Place::Pinned, reversed, Place::Device, padded));
  trim();
}

}  // namespace
}  // namespace stiva::test
