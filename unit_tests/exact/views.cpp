// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cfenv>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include <stiva/detail/backend/machine.hpp>
#include <stiva/exact.hpp>

#include "exact/inputs.hpp"
#include "support/backends.hpp"
#include "support/random.hpp"
#include "support/tools_log.hpp"
#include "support/views.hpp"

namespace stiva::test {
namespace {

STIVA_BACKEND_SUITE(Exact);

template <class Exec, class T>
auto strided(const Kokkos::View<T*, Exec>& memory, const Kokkos::LayoutStride& layout) {
  return Kokkos::View<const T***, Kokkos::LayoutStride, Exec>(memory.data(), layout);
}

TYPED_TEST(Exact, KeepsTheOnesBetweenLargeNumbersInAnyOrder) {
  std::vector<double> values;
  for (int i = 0; i < 100'000; ++i) values.insert(values.end(), {1e16, 1, -1e16});
  EXPECT_EQ(exact_sum(TypeParam(), view_of<TypeParam>(values)), 100'000);
  std::ranges::shuffle(values, Random(1));
  EXPECT_EQ(exact_sum(TypeParam(), view_of<TypeParam>(values)), 100'000);
  std::ranges::sort(values);
  EXPECT_EQ(exact_sum(TypeParam(), view_of<TypeParam>(values)), 100'000);
}

template <class Exec, class T>
void check_random_layouts() {
  Random random(7);
  const auto layout_for = [&](const std::size_t (&extents)[3]) {
    int order[] = {0, 1, 2};
    std::ranges::shuffle(order, random);
    Kokkos::LayoutStride layout;
    std::size_t stride = random() % 3 == 0 ? 2 : 1;
    for (const int d : order) {
      layout.dimension[d] = extents[d];
      layout.stride[d] = stride;
      stride *= extents[d] + random() % 2;
    }
    return layout;
  };
  const auto offset = [](const Kokkos::LayoutStride& layout, std::size_t n) {
    const std::size_t *extent = layout.dimension, *stride = layout.stride;
    return n % extent[0] * stride[0] + n / extent[0] % extent[1] * stride[1] +
           n / extent[0] / extent[1] * stride[2];
  };
  for (const Input<T>& input : InputMaker<T>(7).make(2 * 701 * 8 * 8)) {
    const auto x_memory = view_of<Exec>(input.x), y_memory = view_of<Exec>(input.y);
    for (int round = 0; round < 6; ++round) {
      const std::size_t extents[] = {1 + random() % 7, 1 + random() % 700, 1 + random() % 7};
      const auto x_layout = layout_for(extents), y_layout = round % 2 == 0 ? x_layout : layout_for(extents);
      [[maybe_unused]] ExactAccumulator sum, dot;
      for (std::size_t n = 0; n < extents[0] * extents[1] * extents[2]; ++n) {
        sum += input.x[offset(x_layout, n)];
        dot.add_product(input.x[offset(x_layout, n)], input.y[offset(y_layout, n)]);
      }
      const auto x = strided(x_memory, x_layout), y = strided(y_memory, y_layout);
      EXPECT_EQ(bits_of(exact_sum(Exec(), x)), bits_of(sum.value<T>())) << input.name;
      EXPECT_EQ(bits_of(exact_dot(Exec(), x, y)), bits_of(dot.value<T>())) << input.name;
    }
  }
}

TYPED_TEST(Exact, WalksAnyStridesAndPairsElementsByIndex) {
  check_random_layouts<TypeParam, double>();
  check_random_layouts<TypeParam, float>();
}

TYPED_TEST(Exact, TakesRankZeroRankEightAndSubviews) {
  using Space = typename TypeParam::memory_space;
  const TypeParam exec;
  const auto memory = view_of<TypeParam>(std::vector<float>(512, 3));
  const Kokkos::View<const float, Space> scalar(memory.data());
  EXPECT_EQ(exact_dot(exec, scalar, scalar), 9);
  EXPECT_EQ(exact_sum(exec, Kokkos::View<float[2][2][2][2][2][2][2][3], Space>(memory.data())), 3 * 384);
  const Kokkos::View<float**, Space> matrix(memory.data(), 16, 32);
  EXPECT_EQ(exact_sum(exec, Kokkos::subview(matrix, std::pair(1, 15), std::pair(1, 31))), 3 * 14 * 30);
}

TYPED_TEST(Exact, GivesZeroForNoElements) {
  using Space = typename TypeParam::memory_space;
  const TypeParam exec;
  const Kokkos::View<double, Space> result("result");
  const Kokkos::View<double**, Space> never_allocated, flat("flat", 5, 0);
  EXPECT_EQ(bits_of(exact_sum(exec, never_allocated)), 0U);
  EXPECT_EQ(bits_of(accumulate_dot(exec, flat, flat).value()), 0U);
  Kokkos::deep_copy(result, 99);
  exact_dot(exec, flat, flat, result);
  EXPECT_EQ(exact_sum(exec, result), 0);
}

TYPED_TEST(Exact, CountsPastTwoToThe32) {
  if (!is_device<TypeParam> && !std::is_same_v<TypeParam, DefaultExec>)
    GTEST_SKIP() << "it takes seconds on a host, so one host back end is enough";
  constexpr std::size_t rows = 65'537, columns = 65'536;
  const auto memory = view_of<TypeParam>(std::vector<double>(columns + rows, 1 - 0x1p-53));
  auto sum = accumulate_sum(TypeParam(), strided(memory, Kokkos::LayoutStride(columns, 1, rows, 1, 1, 1)));
  sum -= rows * columns;
  EXPECT_EQ(sum.value(), -0x1p-53 * rows * columns);
}

TYPED_TEST(Exact, RefusesBadArgumentsAndWritesNothing) {
  using Space = typename TypeParam::memory_space;
  const TypeParam exec;
  const Kokkos::View<double**, Space> wide("wide", 2, 3), tall("tall", 3, 2);
  const Kokkos::View<double, Space> result("result"), nowhere;
  Kokkos::deep_copy(result, 99);
  EXPECT_THAT([&] { exact_dot(exec, wide, tall, result); },
              throws<std::invalid_argument>("stiva::exact_dot", "\"wide\"", "2 x 3", "\"tall\"", "3 x 2"));
  EXPECT_THAT([&] { exact_sum(exec, wide, nowhere); },
              throws<std::invalid_argument>("stiva::exact_sum", "result"));
  EXPECT_EQ(exact_sum(exec, result), 99);
}

TYPED_TEST(Exact, IsOneLabelledKernelOnceWarm) {
  const TypeParam exec;
  const auto x = view_of<TypeParam>(std::vector<double>(100'000, 1));
  const Kokkos::View<double, typename TypeParam::memory_space> result("result");
  exact_sum(exec, x, result);
  EXPECT_EQ(exact_dot(exec, x, x), 100'000);

  const ToolsLog into_view = log_tools([&] { exact_sum(exec, x, result); });
  EXPECT_THAT(into_view.kernels, testing::ElementsAre("stiva::exact_sum"));
  EXPECT_THAT(into_view.allocations, testing::IsEmpty());
  EXPECT_THAT(into_view.fences, testing::IsEmpty());

  const ToolsLog returned = log_tools([&] { EXPECT_EQ(exact_dot(exec, x, x), 100'000); });
  EXPECT_THAT(returned.kernels, testing::ElementsAre("stiva::exact_dot"));
  EXPECT_THAT(returned.allocations, testing::IsEmpty());
  // A host that has done the work itself needs no fence. One that polls makes one only if the device is busy.
  const std::size_t at_least = is_device<TypeParam> && !detail::machine_of(exec).can_poll ? 1 : 0;
  const std::size_t at_most = is_device<TypeParam> ? 1 : 0;
  EXPECT_EQ(returned.fences, std::vector<std::string>(std::clamp(returned.fences.size(), at_least, at_most),
                                                      "stiva::exact_dot"));
}

TYPED_TEST(Exact, ServesManyHostThreads) {
  std::vector<Kokkos::View<double*, typename TypeParam::memory_space>> inputs;
  inputs.reserve(8);
  for (int t = 0; t < 8; ++t) inputs.push_back(view_of<TypeParam>(std::vector<double>(100'000, t + 1)));
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int t = 0; t < 8; ++t) {
    threads.emplace_back([&, t] {
      for (int round = 0; round < 20; ++round)
        EXPECT_EQ(exact_sum(TypeParam(), inputs[t]), 100'000 * (t + 1));
    });
  }
}

TYPED_TEST(Exact, IgnoresTheRoundingMode) {
  const Input<double> input = InputMaker<double>(3).make(5000).front();
  const auto x = view_of<TypeParam>(input.x), y = view_of<TypeParam>(input.y);
  const auto error_of_dot = [&] {
    ExactAccumulator dot = accumulate_dot(TypeParam(), x, y);
    for (std::size_t i = 0; i < input.x.size(); ++i) dot.add_product(-input.x[i], input.y[i]);
    return dot.value();
  };
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    std::fesetround(mode);
    const double error = error_of_dot();
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(error, 0);
  }
}

}  // namespace
}  // namespace stiva::test
