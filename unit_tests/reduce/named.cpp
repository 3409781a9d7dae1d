// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <thread>
#include <vector>

#include <stiva/reduce.hpp>

#include "support/backends.hpp"
#include "support/random.hpp"
#include "support/tools_log.hpp"
#include "support/views.hpp"

namespace stiva::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <class Exec>
auto doubles(const std::vector<double>& values) {
  return view_of<Exec>(values);
}

template <class Exec>
auto repeated(std::size_t count, double value) {
  return view_of<Exec>(std::vector(count, value));
}

STIVA_BACKEND_SUITE(Named);

TYPED_TEST(Named, TiesGoToTheLowestIndex) {
  const TypeParam exec;
  EXPECT_EQ(argmax(exec, repeated<TypeParam>(20, 1)).index, 0);
  std::vector<double> values(1'000'000);
  values[17] = values[999'983] = 5;
  const auto [value, index] = argmax(exec, view_of<TypeParam>(values));
  EXPECT_EQ(value, 5);
  EXPECT_EQ(index, 17);
}

TYPED_TEST(Named, InfinitiesAreOrdinaryValues) {
  const TypeParam exec;
  const auto infinities = repeated<TypeParam>(10, infinity);
  EXPECT_EQ(min(exec, infinities), infinity);
  EXPECT_EQ(norm2(exec, infinities), infinity);
  EXPECT_EQ(statistics(exec, infinities).mean, infinity);
  EXPECT_EQ(argmax(exec, repeated<TypeParam>(10, -infinity)).index, 0);
  EXPECT_EQ(max(exec, doubles<TypeParam>({-3, -2, -5})), -2);
}

TYPED_TEST(Named, NanPropagatesFromAnywhere) {
  const TypeParam exec;
  for (const int place : {0, 500, 999, 1000}) {
    std::vector<double> values(1001, 2);
    values[place] = values[1000] = not_a_number;
    if (place != 1000) values.pop_back();
    const auto x = view_of<TypeParam>(values);
    const auto found = statistics(exec, x);
    EXPECT_THAT((std::vector{sum(exec, x), min(exec, x), max(exec, x), norm2(exec, x), norm_inf(exec, x),
                             found.min, found.max, found.mean, found.variance, argmax(exec, x).value}),
                testing::Each(testing::IsNan()));
    EXPECT_EQ(argmax(exec, x).index, place);
  }
  EXPECT_EQ(argmax(exec, doubles<TypeParam>({1, infinity, not_a_number, not_a_number})).index, 2);
}

TYPED_TEST(Named, EmptyInputGivesTheIdentity) {
  const TypeParam exec;
  const Kokkos::View<double, TypeParam> result("result");
  const Kokkos::View<double**, TypeParam> empty("empty", 3, 0);
  sum(exec, repeated<TypeParam>(100'000, 1), result);
  EXPECT_EQ(value_of(result), 100'000);
  Kokkos::deep_copy(result, 99);
  sum(exec, empty, result);
  EXPECT_EQ(value_of(result), 0);
  min(exec, empty, result);
  EXPECT_EQ(value_of(result), infinity);
  EXPECT_EQ(norm2(exec, empty), 0);
  EXPECT_EQ(norm_inf(exec, empty), 0);
  EXPECT_EQ(argmax(exec, empty).index[0], -1);
  EXPECT_EQ(argmax(exec, empty).index[1], -1);
  EXPECT_EQ(statistics(exec, empty).count, 0);
  EXPECT_THAT(statistics(exec, empty).mean, testing::IsNan());

  const auto out = repeated<TypeParam>(3, 99);
  sum(exec, empty, axes<1>, out);
  EXPECT_THAT(values_of(out), testing::Each(0));
}

TYPED_TEST(Named, SumsTheComponentsOfManyVectors) {
  std::vector<double> values(3 * 100'003);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(1 + i % 3);
  const auto storage = view_of<TypeParam>(values);
  const Kokkos::View<double* [3], Kokkos::LayoutRight, TypeParam> vectors(storage.data(), 100'003);
  const Kokkos::View<double[3], TypeParam> totals("totals");
  sum(TypeParam(), vectors, axes<0>, totals);
  EXPECT_THAT(values_of(totals), testing::ElementsAre(100'003, 200'006, 300'009));
}

TYPED_TEST(Named, RankZeroAndRankEight) {
  const TypeParam exec;
  const auto x = repeated<TypeParam>(6561, 2);
  EXPECT_EQ(sum(exec, Kokkos::subview(x, 5)), 2);
  const Kokkos::View<double********, Kokkos::LayoutLeft, TypeParam> deep(x.data(), 3, 3, 3, 3, 3, 3, 3, 3);
  const Kokkos::pair two(1, 3);
  EXPECT_EQ(sum(exec, Kokkos::subview(deep, two, two, two, two, two, two, two, two)), 512);
}

TYPED_TEST(Named, MoreElementsThanFitInThirtyTwoBits) {
  using Repeating = Kokkos::View<double**, Kokkos::LayoutStride, TypeParam>;
  const auto ones = repeated<TypeParam>(6'700'417, 1);
  // 2^32 + 1 is 641 x 6700417.
  EXPECT_EQ(sum(TypeParam(), Repeating(ones.data(), Kokkos::LayoutStride(641, 0, ones.size(), 1))),
            0x1p32 + 1);
}

TYPED_TEST(Named, NarrowTypesAddUpInWideOnes) {
  const TypeParam exec;
  using Half = Kokkos::Experimental::half_t;
  const auto halves = view_of<TypeParam>(std::vector(100'000, static_cast<Half>(1.0F)));
  EXPECT_EQ(sum(exec, halves), 100'000.0F);
  const auto integers = view_of<TypeParam>(std::vector(1001, -2'000'000'000));
  EXPECT_EQ(sum(exec, integers), -2'002'000'000'000);
  EXPECT_EQ(norm1(exec, integers), 2'002'000'000'000);
  static_assert(std::is_same_v<decltype(sum(exec, halves)), float>);
  static_assert(std::is_same_v<decltype(sum(exec, integers)), std::int64_t>);
}

TYPED_TEST(Named, TruthAndProducts) {
  const TypeParam exec;
  const Kokkos::View<bool*, TypeParam> flags("flags", 70'001);
  EXPECT_FALSE(any(exec, flags));
  Kokkos::deep_copy(Kokkos::subview(flags, 40'000), true);
  EXPECT_TRUE(any(exec, flags));
  EXPECT_TRUE(all(exec, doubles<TypeParam>({1, not_a_number, -2})));
  EXPECT_FALSE(all(exec, doubles<TypeParam>({1, -0.0, -2})));
  EXPECT_EQ(count_nonzero(exec, doubles<TypeParam>({1, -0.0, not_a_number, 0})), 2);
  EXPECT_EQ(product(exec, repeated<TypeParam>(101, -2)), -0x1p101);
}

TYPED_TEST(Named, ComplexNumbers) {
  using Complex = Kokkos::complex<double>;
  const TypeParam exec;
  const auto x = view_of<TypeParam>(std::vector(10'000, Complex(3, 4)));
  const auto y = view_of<TypeParam>(std::vector(10'000, Complex(0, 1)));
  EXPECT_EQ(dot(exec, x, y), Complex(40'000, 30'000));
  EXPECT_EQ(norm2(exec, x), 500);
  EXPECT_EQ(norm_inf(exec, x), 5);
}

TYPED_TEST(Named, Norm2NeitherOverflowsNorUnderflows) {
  const TypeParam exec;
  for (const double size : {0x1p-1070, 0x1p-600, 0x1p-450, 0.0, 0x1p450, 0x1p600, 0x1p1010}) {
    EXPECT_EQ(norm2(exec, repeated<TypeParam>(65'536, size)), 256 * size);
    EXPECT_EQ(norm2(exec, doubles<TypeParam>({3 * size, 0, -4 * size})), 5 * size);
  }
  std::vector<double> mixed(100'000, 1e-300);
  mixed[5] = 1;
  mixed[70'000] = 1e300;
  EXPECT_DOUBLE_EQ(norm2(exec, view_of<TypeParam>(mixed)), 1e300);
  EXPECT_EQ(norm2(exec, view_of<TypeParam>(std::vector{0x3p100F, 0x4p100F})), 0x5p100F);
}

TYPED_TEST(Named, VarianceSurvivesALargeMean) {
  std::vector<double> values(300'000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = 1e12 + static_cast<double>(i % 3);
  const auto found = statistics(TypeParam(), view_of<TypeParam>(values));
  EXPECT_EQ(found.count, 300'000);
  EXPECT_DOUBLE_EQ(found.mean, 1e12 + 1);
  EXPECT_NEAR(found.variance, 2.0 / 3, 1e-12);
}

TYPED_TEST(Named, BitsDependOnNeitherTheRunNorTheAddress) {
  const TypeParam exec;
  Random random(1);
  std::vector<double> values(500'003);
  for (double& value : values) value = std::normal_distribution<>()(random);
  const double first = sum(exec, view_of<TypeParam>(values));
  const Kokkos::View<double, TypeParam> result("result");
  for (std::size_t shift = 1; shift < 5; ++shift) {
    values.insert(values.begin(), 0);
    const auto moved = Kokkos::subview(view_of<TypeParam>(values), std::pair(shift, values.size()));
    EXPECT_EQ(sum(exec, moved), first);
    sum(exec, moved, result);
    EXPECT_EQ(value_of(result), first);
  }
}

TYPED_TEST(Named, AReturnedValueHasTheBitsOfOneInAView) {
  const TypeParam exec;
  Random random(2);
  const Kokkos::View<double, TypeParam> result("result");
  // A device's host joins the teams for the middle sizes.
  for (const std::size_t count : {5000, 11'000, 20'011, 70'001, 120'000, 140'000}) {
    std::vector<double> values(count);
    for (double& value : values) value = std::normal_distribution<>()(random);
    const auto x = view_of<TypeParam>(values);
    sum(exec, x, result);
    EXPECT_EQ(sum(exec, x), value_of(result)) << count;
    EXPECT_EQ(min(exec, x), *std::min_element(values.begin(), values.end())) << count;
  }
}

TYPED_TEST(Named, EightHostThreadsOnOneInstanceAndOnEight) {
  const std::vector<TypeParam> shared(8);
  auto apart = shared;
  // OpenMP cannot give eight instances a thread each on a small machine.
  if (is_device<TypeParam> || shared[0].concurrency() == 1 || shared[0].concurrency() >= 8) {
    apart = Kokkos::Experimental::partition_space(shared[0], std::vector(8, 1));
  }
  std::vector<Kokkos::View<double*, TypeParam>> inputs(8);
  for (int t = 0; t < 8; ++t) inputs[t] = repeated<TypeParam>(100'000, t + 1);
  for (const auto& instances : {shared, apart}) {
    std::atomic<int> wrong = 0;
    std::vector<std::thread> threads(8);
    for (int t = 0; t < 8; ++t) {
      threads[t] = std::thread([&, t] {
        for (int round = 0; round < (is_device<TypeParam> ? 2000 : 20); ++round)
          wrong += sum(instances[t], inputs[t]) != 1e5 * (t + 1);
      });
    }
    for (std::thread& thread : threads) thread.join();
    EXPECT_EQ(wrong, 0);
  }
}

TYPED_TEST(Named, MismatchesAreRefusedBeforeAnyKernel) {
  const TypeParam exec;
  const Kokkos::View<double**, TypeParam> a("a", 2, 3), b("b", 3, 2);
  const auto out = repeated<TypeParam>(2, 99);
  const ToolsLog log = log_tools([&] {
    EXPECT_THAT([&] { dot(exec, a, b); },
                throws<std::invalid_argument>("stiva::dot", "\"a\" (2 x 3)", "\"b\" (3 x 2)"));
    EXPECT_THAT([&] { sum(exec, a, axes<0>, out); },
                throws<std::invalid_argument>("reduces to 3", "\"values\" (2)"));
    EXPECT_THAT([&] { sum(exec, a, Kokkos::View<double, TypeParam>()); },
                throws<std::invalid_argument>("not allocated"));
    EXPECT_THAT([&] { sum(exec, a, axes<1>, Kokkos::subview(a, Kokkos::ALL, 0)); },
                throws<std::invalid_argument>("shares elements"));
  });
  EXPECT_THAT(log.kernels, testing::IsEmpty());
  EXPECT_THAT(values_of(out), testing::Each(99));
}

TYPED_TEST(Named, AWarmCallIntoAViewIsOneKernelAndNothingElse) {
  const TypeParam exec;
  const auto x = repeated<TypeParam>(200'000, 1);
  const Kokkos::View<double, TypeParam> result("result");
  for (int round = 0; round < 3; ++round) sum(exec, x, result);
  const ToolsLog log = log_tools([&] { sum(exec, x, result); });
  EXPECT_THAT(log.kernels, testing::ElementsAre("stiva::sum"));
  EXPECT_THAT(log.allocations, testing::IsEmpty());
  EXPECT_THAT(log.fences, testing::IsEmpty());
}

}  // namespace
}  // namespace stiva::test
