// SPDX-License-Identifier: Apache-2.0
#include <optional>

#include "helpers.hpp"

namespace stiva::test {
namespace {

STIVA_BACKEND_SUITE(Buffers);

template <class Exec, class AnyBuffer>
void fill_through_a_captured_buffer(const Exec& exec, const AnyBuffer& buffer, int value) {
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(exec, 0, buffer.size()), KOKKOS_LAMBDA(int i) { buffer.view()(i) = value; });
}

TYPED_TEST(Buffers, GoBackWithTheirLastCopy) {
  using Space = typename TypeParam::memory_space;
  const TypeParam exec;
  Buffer<const int*, Space> reader;
  EXPECT_FALSE(reader);
  EXPECT_EQ(reader.size() + reader.capacity(), 0U);
  {
    const Buffer<int*, Space> writer = make_buffer<int[10]>(exec, std::string("ten"));
    fill_through_a_captured_buffer(exec, writer, 4);
    reader = writer;
    EXPECT_EQ(reader.use_count(), 2);
  }
  static_assert(!std::is_convertible_v<decltype(reader), Buffer<int*, Space>>);
  EXPECT_THAT(values_of(reader.view()), testing::Each(4));
  EXPECT_EQ(reader.label(), "ten");
  EXPECT_EQ(usage<Space>().in_use, 40U);

  auto heir = std::move(reader);
  EXPECT_EQ(reader.data(), nullptr);  // NOLINT(bugprone-use-after-move)
  std::thread([&] { heir.reset(); }).join();
  EXPECT_EQ(usage<Space>().in_use, 0U);
}

TYPED_TEST(Buffers, ComeInEveryShapeSpaceAndAllocator) {
  const TypeParam exec;
  const auto scalar = make_pinned_buffer<int>(exec, "scalar");
  scalar.view()() = 0;
  const auto shared = make_buffer<int** [2], Kokkos::SharedSpace>(exec, "shared", 3, 4);
  for (std::size_t i = 0; i < shared.size(); ++i) shared.data()[i] = 1;
  const auto total = make_buffer<int>(exec, "total");
  count_up(exec, total.data(), 1, 0, 0);
  add_up(exec, shared.data(), shared.size(), total.data());
  Pool pool;
  for (const Allocator allocator : {Allocator::Caching, Allocator::Async, Allocator::Direct}) {
    const auto buffer = make_buffer<int*>(exec, {pool, allocator}, "chosen", 100);
    fill_through_a_captured_buffer(exec, buffer, 2);
    add_up(exec, buffer.data(), buffer.size(), total.data());
    EXPECT_EQ(pool.usage<TypeParam>().in_use, 400U);
  }
  Kokkos::deep_copy(exec, scalar.view(), total.view());
  exec.fence();
  EXPECT_EQ(scalar.view()(), 24 + 600);
  const auto on_host =
      make_buffer<double**, Kokkos::HostSpace, Kokkos::LayoutLeft>(exec, Allocator::Direct, "host", 2, 3);
  EXPECT_EQ(on_host.view().stride(1), 2U);
}

TYPED_TEST(Buffers, StayWarmThroughRealloc) {
  const TypeParam exec;
  const Pool pool;
  auto buffer = make_buffer<double*>(exec, pool, "elastic", 1'000'000);
  for (int i = 0; i < 100; ++i) {
    const std::size_t count = i % 2 == 0 ? 10 * (i % 4) : 1'000'000;
    buffer.realloc(exec, count);
    EXPECT_EQ(buffer.view().extent(0), count);
    EXPECT_EQ(pool.usage<TypeParam>().in_use, count * sizeof(double));
  }
  EXPECT_EQ(pool.usage<TypeParam>().upstream_allocations, 1U);
}

TYPED_TEST(Buffers, ReallocLeavesOtherCopiesAndLosesNothingWhenRefused) {
  const TypeParam exec;
  Pool pool;
  pool.set_limit<TypeParam>(8 * MiB);
  auto buffer = make_buffer<int*>(exec, pool, "mine", 0);
  buffer.realloc(exec, 100);
  buffer.realloc(exec, 50);
  fill_through_a_captured_buffer(exec, buffer, 1);
  const auto copy = buffer;
  buffer.realloc(exec, 20);
  fill_through_a_captured_buffer(exec, buffer, 2);
  EXPECT_THAT([&] { buffer.realloc(exec, 8 * MiB); }, throws<OutOfMemory>("\"mine\""));
  EXPECT_THAT([&] { buffer.realloc(exec, -1); }, throws<std::invalid_argument>("\"mine\""));
  EXPECT_EQ(values_of(copy.view()), std::vector(50, 1));
  EXPECT_EQ(values_of(buffer.view()), std::vector(20, 2));

  Buffer<int*, typename TypeParam::memory_space> fresh;
  fresh.realloc(exec, 7);
  EXPECT_EQ(fresh.size(), 7U);
}

TYPED_TEST(Buffers, RememberTheirPoolAndLabelThroughAReset) {
  using Ints = Buffer<int*, typename TypeParam::memory_space>;
  const TypeParam exec;
  std::optional<Pool> pool(std::in_place);
  Ints buffer = make_buffer<int[4]>(exec, {*pool, Allocator::Direct}, std::string("mine")), other;
  for (int twice = 0; twice < 2; ++twice) buffer.reset();
  EXPECT_FALSE(buffer);
  EXPECT_EQ(buffer.size() + buffer.capacity() + buffer.use_count() + pool->usage<TypeParam>().reserved, 0U);
  other.swap(buffer);
  buffer = std::move(other);
  const std::size_t allocations = pool->usage<TypeParam>().upstream_allocations;
  buffer.realloc(exec, 10);
  EXPECT_EQ(buffer.label(), "mine");
  EXPECT_EQ(pool->usage<TypeParam>().in_use, 40U);
  EXPECT_GT(pool->usage<TypeParam>().upstream_allocations, allocations);
  EXPECT_LT(pool->usage<TypeParam>().reserved, 1024U) << "it is still allocated directly";

  // An empty buffer does not keep a pool alive.
  buffer.reset();
  pool.reset();
  buffer.realloc(exec, 20);
  EXPECT_EQ(usage<TypeParam>().in_use, 80U);
}

TEST(MakeView, WrapsPointersScalarsAndArrays) {
  int matrix[2][3] = {{1, 2, 3}, {4, 5, 6}};
  const double scalar = 1.5;
  EXPECT_EQ(make_view<Kokkos::HostSpace>(matrix)(1, 0), 4);
  EXPECT_EQ(make_view<Kokkos::HostSpace>(matrix[1]).extent(0), 3U);
  EXPECT_EQ(make_view<Kokkos::HostSpace>(matrix[0], 2)(1), 2);
  EXPECT_EQ(make_view<Kokkos::HostSpace>(&matrix[0][0], 3, 2)(2, 1), 6);
  EXPECT_EQ(make_view<Kokkos::HostSpace>(scalar)(), 1.5);
  EXPECT_THAT([] { make_view<Kokkos::HostSpace>(static_cast<int*>(nullptr), 1); },
              throws<std::invalid_argument>("null"));
}

}  // namespace
}  // namespace stiva::test
