// SPDX-License-Identifier: Apache-2.0
// What only a kernel can find: indices that are out of range, and results that do not fit their output.

#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include <Kokkos_OffsetView.hpp>

#include <stiva/reduce.hpp>
#include <stiva/scatter.hpp>

#include "support/faults.hpp"
#include "support/views.hpp"

namespace stiva::test {
namespace {

using testing::ElementsAre;
template <class T>
using Limits = std::numeric_limits<T>;

template <class Exec, class T>
using Vector = Kokkos::View<T*, Exec>;

STIVA_BACKEND_SUITE(Faults);

TYPED_TEST(Faults, NameAKeyOutOfRange) {
  const auto x = view_of<TypeParam, double>({1, 2, 4});
  const Vector<TypeParam, double> out("cells", 3);
  const auto with = [](std::int64_t key) { return by_key(view_of<TypeParam, std::int64_t>({1, 2, key})); };
  expect_fault<TypeParam>("stiva::sum \"cells\": index 3 is outside [0, 3) in dimension 0",
                          [&] { sum(TypeParam(), x, with(3), out); });
  expect_fault<TypeParam>("stiva::max \"cells\": index -9223372036854775808 is outside",
                          [&] { max(TypeParam(), x, with(Limits<std::int64_t>::min()), out); });
  expect_fault<TypeParam>("the output is empty or not allocated",
                          [&] { sum(TypeParam(), x, with(0), Vector<TypeParam, double>()); });
  EXPECT_THAT(values_of(out), testing::Each(0));
}

template <class Exec, class Out, class... Skip>
void deposit(const std::string& label, const std::vector<long>& cells, const Out& out, Skip... skip) {
  const auto cell = view_of<Exec>(cells);
  scatter_add(
      label, Kokkos::RangePolicy<Exec>(0, cells.size()), skip...,
      KOKKOS_LAMBDA(int i, Scatter<double>& into) { into.add(0, cell(i), 1); }, out);
}

TYPED_TEST(Faults, NameADepositOutOfRange) {
  using Grid = Kokkos::View<double**, TypeParam>;
  const Grid grid("grid", 1, 4);
  expect_fault<TypeParam>("stiva::scatter_add \"charge\": index 4 is outside [0, 4) in dimension 1",
                          [&] { deposit<TypeParam>("charge", {3, 4}, grid); });
  const Kokkos::Experimental::OffsetView<double**, TypeParam> shifted(grid, {0, -2});
  expect_fault<TypeParam>("\"a\\n%\": index -3 is outside [-2, 2)",
                          [&] { deposit<TypeParam>("a\n%", {-2, -3}, shifted); });
  expect_fault<TypeParam>(": index 4294967296 is outside",
                          [&] { deposit<TypeParam>(std::string(500, 'x'), {1L << 32}, grid); });
  expect_fault<TypeParam>("the output is empty or not allocated",
                          [&] { deposit<TypeParam>("charge", {0}, Grid()); });
}

TYPED_TEST(Faults, AreSkippedOnRequest) {
  const Vector<TypeParam, double> whole("whole", 6), out(whole.data() + 2, 2);
  sum(TypeParam(), view_of<TypeParam, double>({1, 2, 4, 8, 16}),
      by_key(view_of<TypeParam, int>({0, -1, 1, 2, 1 << 30}), skip_out_of_range), out);
  EXPECT_THAT(values_of(whole), ElementsAre(0, 0, 1, 4, 0, 0));
  deposit<TypeParam>("charge", {0, -1, 1, 2, 1, 1L << 32},
                     Kokkos::View<double**, TypeParam>(out.data(), 1, 2), skip_out_of_range);
  EXPECT_THAT(values_of(whole), ElementsAre(0, 0, 2, 6, 0, 0));
}

TYPED_TEST(Faults, NameABadOffset) {
  const auto sum_ones = [](std::size_t length, const std::vector<int>& offsets) {
    return [=] {
      sum(TypeParam(), view_of<TypeParam>(std::vector<double>(length, 1)),
          segments(view_of<TypeParam>(offsets)), Vector<TypeParam, double>("rows", offsets.size() - 1));
    };
  };
  expect_fault<TypeParam>("stiva::sum \"rows\": offset 3 is 7, which is outside the 6 values",
                          sum_ones(6, {1, 3, 5, 7}));
  expect_fault<TypeParam>("offset 3 is 0, which is less than the one before", sum_ones(6, {0, 2, 4, 0}));
  expect_fault<TypeParam>("offset 0 is -1, which is outside", sum_ones(6, {-1, 2, 4, 6}));

  std::vector<int> offsets(100'001);
  for (int s = 0; s < std::ssize(offsets); ++s) offsets[s] = 3 * s;
  offsets[70'001] = 209'999;
  expect_fault<TypeParam>("offset 70001 is 209999, which is less", sum_ones(300'000, offsets));
}

/// What `reduce` stores for one value and for none, in each form that writes to a View.
template <class Exec, class Out, class T, class Reduce>
void expect_results(const Reduce& reduce, T value, Out of_value, Out of_none) {
  const auto x = view_of<Exec, T>({value});
  const Vector<Exec, Out> out("out", 2);
  reduce(Exec(), x, segments(view_of<Exec, int>({0, 1, 1})), out);
  EXPECT_THAT(values_of(out), ElementsAre(of_value, of_none)) << "by segment";
  reduce(Exec(), x, by_key(view_of<Exec, int>({1})), out);
  EXPECT_THAT(values_of(out), ElementsAre(of_none, of_value)) << "by key";
  reduce(Exec(), Kokkos::View<T**, Exec>("none", 2, 0), axes<1>, out);
  reduce(Exec(), x, Kokkos::subview(out, 0));
  EXPECT_THAT(values_of(out), ElementsAre(of_value, of_none)) << "whole, and along an axis";
  reduce(Exec(), Vector<Exec, T>(), Kokkos::subview(out, 0));
  EXPECT_THAT(values_of(out), testing::Each(of_none)) << "whole";
}

const auto minima = [](const auto&... arguments) { min(arguments...); };
const auto maxima = [](const auto&... arguments) { max(arguments...); };

STIVA_BACKEND_SUITE(Conversions);

TYPED_TEST(Conversions, GiveNoValuesTheIdentityOfTheOutputsType) {
  expect_results<TypeParam>(minima, std::int64_t{5}, 5, Limits<int>::max());
  expect_results<TypeParam>(minima, -5.0, -5, Limits<int>::max());
  // A value that equals the input type's identity is still a value.
  expect_results<TypeParam>(maxima, std::uint64_t{0}, 0, Limits<int>::min());
  expect_results<TypeParam>(maxima, 0U, 0.0, -Limits<double>::infinity());
}

TYPED_TEST(Conversions, RefuseAResultThatDoesNotFit) {
  const TypeParam exec;
  const std::string message = "stiva::sum \"out\": a result does not fit in the output's 32-bit integers";
  const auto x = view_of<TypeParam, int>({Limits<int>::max(), 1});
  const Vector<TypeParam, int> out("out", 1);
  expect_fault<TypeParam>(message, [&] { sum(exec, x, Kokkos::subview(out, 0)); });
  expect_fault<TypeParam>(message,
                          [&] { sum(exec, Kokkos::View<int**, TypeParam>(x.data(), 1, 2), axes<1>, out); });
  expect_fault<TypeParam>(message, [&] { sum(exec, x, segments(view_of<TypeParam, int>({0, 2})), out); });
  expect_fault<TypeParam>(
      message, [&] { sum(exec, x, by_key(view_of<TypeParam, int>({0, 0}), skip_out_of_range), out); });
}

TEST(ConversionLimits, AreThoseOfTheOutputsType) {
  using detail::reduction::fits_in;
  EXPECT_TRUE(fits_in<int>(std::int64_t{Limits<int>::min()}) && fits_in<int>(2147483647.5));
  EXPECT_TRUE(fits_in<int>(-0x1p31) && fits_in<unsigned>(-0.5) && fits_in<std::uint64_t>(0x1p63F));
  EXPECT_FALSE(fits_in<int>(0x1p31) || fits_in<int>(-2147483649.0) || fits_in<std::int64_t>(0x1p63));
  EXPECT_FALSE(fits_in<std::uint64_t>(std::int64_t{-1}) ||
               fits_in<std::int64_t>(Limits<std::uint64_t>::max()));
  EXPECT_FALSE(fits_in<unsigned>(-1.0) || fits_in<int>(Limits<double>::quiet_NaN()));
}

}  // namespace
}  // namespace stiva::test
