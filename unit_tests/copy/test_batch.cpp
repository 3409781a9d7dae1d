// SPDX-License-Identifier: Apache-2.0
#include <stiva/copy_batch.hpp>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <stdexcept>
#include <utility>
#include <vector>

#include <stiva/usage.hpp>

#include "copy/batch_kernel.hpp"
#include "copy/shapes.hpp"
#include "support/any_machine.hpp"
#include "support/int_views.hpp"
#include "support/samples.hpp"
#include "support/streams.hpp"
#include "support/tools_log.hpp"

namespace stiva::test {
namespace {

/// Copies that lie one after the other in two arrays, a byte or a few apart, and what they should leave.
struct MixedCopies {
  struct Copy {
    std::int64_t to_start, from_start;
    detail::Shape to, from;
  };
  std::vector<Copy> copies;
  std::vector<char> from, to, expected;

  explicit MixedCopies(Random& random) {
    std::int64_t to_end = 0, from_end = 0;
    for (auto count = any_length(random, 60); count > 0; --count) {
      const Triple extents =
          one_in(random, 2) ? Triple{1 + any_length(random, 100'000), 1, 1} : random_extents(random, 30'000);
      const auto place = [&](std::int64_t& end) {
        const detail::Shape shape =
            with_any_strides(random, {3, {extents[0], extents[1], extents[2]}}, false);
        const std::int64_t start = one_in(random, 2) ? (end + 15) / 16 * 16 : end + below(random, 4);
        end = start + detail::last_offset(shape) + 1;
        return std::pair(start, shape);
      };
      const auto target = place(to_end), source = place(from_end);
      copies.push_back({target.first, source.first, target.second, source.second});
    }
    from.resize(from_end);
    for (char& value : from) value = static_cast<char>(1 + below(random, 120));
    expected = to = std::vector<char>(to_end + 16);
    for (const Copy& copy : copies) {
      const auto targets = offsets_in(copy.to), sources = offsets_in(copy.from);
      for (std::size_t n = 0; n < targets.size(); ++n)
        expected[copy.to_start + targets[n]] = from[copy.from_start + sources[n]];
    }
  }
};

template <class Space>
auto strided(char* data, const detail::Shape& shape) {
  return Kokkos::View<char***, Kokkos::LayoutStride, Space>(
      data, Kokkos::LayoutStride(shape.extent[0], shape.stride[0], shape.extent[1], shape.stride[1],
                                 shape.extent[2], shape.stride[2]));
}

template <class Exec, class ToSpace, class FromSpace>
void check_mixed_copies(Random& random) {
  for (int round = 0; round < 12 && !testing::Test::HasFailure(); ++round) {
    const MixedCopies mixed(random);
    const auto to = view_of<ToSpace>(mixed.to);
    const auto from = view_of<FromSpace>(mixed.from);
    CopyBatch<Exec> batch;
    for (const auto& copy : mixed.copies) {
      batch.add(strided<ToSpace>(to.data() + copy.to_start, copy.to),
                strided<FromSpace>(from.data() + copy.from_start, copy.from));
      if (one_in(random, 20)) batch.run();
    }
    batch.run();
    EXPECT_EQ(batch.size(), mixed.copies.size());
    EXPECT_TRUE(values_of(to) == mixed.expected) << "round " << round;
  }
}

STIVA_BACKEND_SUITE(Batches);

TYPED_TEST(Batches, MatchALoopOverTheElements) {
  using Own = typename TypeParam::memory_space;
  Random random(1);
  check_mixed_copies<TypeParam, Own, Own>(random);
  check_mixed_copies<TypeParam, Kokkos::SharedHostPinnedSpace, Own>(random);
  check_mixed_copies<TypeParam, Own, Kokkos::SharedHostPinnedSpace>(random);
}

TEST(BatchKernelOfAGpu, MatchesALoopOverTheElements) {
  namespace copying = detail::copying;
  Random random(2);
  for (int round = 0; round < 20 && !HasFailure(); ++round) {
    MixedCopies mixed(random);
    copying::BatchTable table;
    for (const auto& copy : mixed.copies) {
      copying::for_each_job({reinterpret_cast<std::byte*>(&mixed.to[copy.to_start]), 1, copy.to},
                            {reinterpret_cast<std::byte*>(&mixed.from[copy.from_start]), 1, copy.from},
                            [&](const copying::Job& job) { table.add(job); });
    }
    const copying::BatchKernel kernel{table.copies.data(), table.tiles.data()};
    for (std::int64_t thread = 0; thread < std::ssize(table.tiles) * copying::BatchKernel::group; ++thread)
      kernel(thread);
    EXPECT_TRUE(mixed.to == mixed.expected) << "round " << round;
  }
}

TYPED_TEST(Batches, RefuseACopyThatClashesAndStayAsTheyWere) {
  using Space = typename TypeParam::memory_space;
  const auto a = ints<Space>("a", counting(4)), b = ints<Space>("b", Values(4)),
             c = ints<Space>("c", counting(4, 10));
  CopyBatch<TypeParam> batch;
  batch.add(every(b, 2), every(a, 2));
  batch.add(every(b, 2, 1), every(a, 2));
  EXPECT_THAT([&] { batch.add(b, c); },
              throws<std::invalid_argument>("\"b\"", "\"c\"", "the destination of another"));
  EXPECT_THAT([&] { batch.add(a, c); },
              throws<std::invalid_argument>("\"a\"", "\"c\"", "the source of another"));
  EXPECT_THAT([&] { batch.add(c, b); }, throws<std::invalid_argument>("the source shares elements"));
  EXPECT_THAT([&] { batch.add(c, Ints<Space>("long", 5)); },
              throws<std::invalid_argument>("\"c\"", "\"long\""));
  EXPECT_EQ(values_of(b), Values(4));
  batch.run();
  EXPECT_EQ(batch.size(), 2U);
  EXPECT_EQ(values_of(a), counting(4));
  EXPECT_EQ(values_of(b), (Values{0, 0, 2, 2}));
  EXPECT_EQ(values_of(c), counting(4, 10));
}

TYPED_TEST(Batches, HoldTheirViewsAndRunAgainInOneKernelWithNoAllocationOrWait) {
  using Space = typename TypeParam::memory_space;
  const TypeParam exec = new_instance<TypeParam>();
  const auto from = ints<Space>("from", counting(100'000)), to = ints<Space>("to", Values(100'000));
  const auto single = ints<Space>("single", {0});
  CopyBatch batch(exec);
  batch.add(to, from);
  batch.add(single, ints<Space>("brief", {7}));
  batch.add(Ints<Space>(), Ints<Space>());
  batch.run();
  holding(from, counting(100'000, 5));
  reset_copy_counts();
  const ToolsLog log = log_tools([&] { batch.run(); });
  EXPECT_EQ(values_of(to), counting(100'000, 5));
  EXPECT_EQ(values_of(single), Values{7});
  EXPECT_LE(log.kernels.size(), 1U);
  EXPECT_THAT(log.kernel_instances, testing::Each(Kokkos::Tools::Experimental::device_id(exec)));
  EXPECT_TRUE(log.allocations.empty() && log.fences.empty() && log.copies.empty());
  const CopyCount counted = is_device<TypeParam> ? copy_counts().on_device : copy_counts().on_host;
  EXPECT_EQ(std::pair(counted.calls, counted.bytes), std::pair(std::size_t{2}, 100'001 * sizeof(int)));

  EXPECT_EQ(to.use_count(), 2);
  batch.clear();
  EXPECT_EQ(to.use_count(), 1);
}

}  // namespace
}  // namespace stiva::test
