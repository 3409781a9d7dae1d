// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <vector>

#include <stiva/reduce.hpp>

#include "scatter/keys.hpp"
#include "support/tools_log.hpp"
#include "support/views.hpp"

namespace stiva::test {
namespace {

using testing::ElementsAre;
using testing::IsNan;
using Doubles = std::numeric_limits<double>;

/// The result for each key, in an output that held something else.
template <class Exec, class T, class Reduce>
std::vector<T> by_keys(const std::vector<T>& values, const std::vector<int>& keys, std::size_t key_count,
                       const Reduce& reduce) {
  const auto out = view_of<Exec>(std::vector<T>(key_count, 77));
  reduce(Exec(), view_of<Exec>(values), by_key(view_of<Exec>(keys)), out);
  return values_of(out);
}

const auto sums = [](const auto&... arguments) { sum(arguments...); };
const auto minima = [](const auto&... arguments) { min(arguments...); };
const auto maxima = [](const auto&... arguments) { max(arguments...); };
const auto counts = [](const auto&... arguments) { count_nonzero(arguments...); };

STIVA_BACKEND_SUITE(ByKeys);

TYPED_TEST(ByKeys, MatchASerialLoop) {
  Random random(1);
  // A program from icpx flushes subnormals, and so would the serial loop.
  const volatile double subnormal = Doubles::denorm_min();
  const int least_exponent = subnormal + subnormal == 0 ? -1022 : -1060;
  for (int round = 0; round < 24 && !this->HasFailure(); ++round) {
    const std::int64_t longest = longest_input<TypeParam>(2'000'000, 30'000);
    const std::int64_t length = round % 3 == 0 ? longest : any_length(random, longest);
    const std::size_t key_count = 1 + any_length(random, 1 << 18);
    const std::vector<int> keys = random_keys(random, length, static_cast<std::int64_t>(key_count));
    std::vector<double> values(length), total(key_count), count(key_count);
    std::vector<double> least(key_count, Doubles::infinity()), greatest(key_count, -Doubles::infinity());
    for (std::int64_t i = 0; i < length; ++i) {
      const int key = keys[i];
      // Each key has a scale of its own, and sums that are exact.
      values[i] = std::ldexp(static_cast<double>((below(random, 41) - 20) * below(random, 1 << 20)),
                             std::max(key * 37 % 2000 - 1060, least_exponent));
      total[key] += values[i];
      count[key] += values[i] != 0 ? 1 : 0;
      least[key] = std::min(least[key], values[i]);
      greatest[key] = std::max(greatest[key], values[i]);
    }
    SCOPED_TRACE(std::to_string(length) + " values and " + std::to_string(key_count) + " keys");
    EXPECT_TRUE(by_keys<TypeParam>(values, keys, key_count, sums) == total);
    EXPECT_TRUE(by_keys<TypeParam>(values, keys, key_count, counts) == count);
    EXPECT_TRUE(by_keys<TypeParam>(values, keys, key_count, minima) == least);
    EXPECT_TRUE(by_keys<TypeParam>(values, keys, key_count, maxima) == greatest);
  }
}

TYPED_TEST(ByKeys, AddEachValueOnceInSeveralPasses) {
  namespace scattering = detail::scattering;
  const TypeParam exec;
  constexpr int key_count = 1001, length = 7 * key_count, bytes = 20 * key_count;
  std::vector<int> keys(length);
  for (int i = 0; i < length; ++i) keys[i] = i * 3 % key_count;
  detail::Machine machine = detail::machine_of(exec);
  for (const int passes : {2, 3, 4}) {
    machine.cache_bytes = 2 * (std::size_t{bytes} / passes + 1);
    ASSERT_EQ(scattering::key_passes(machine, bytes), passes);
    const auto out = view_of<TypeParam>(std::vector<double>(key_count, 77));
    scattering::reduce_by_key(
        "sum", exec, machine, scattering::FloatingSum<double>{scattering::FixedPointFormat(length)},
        detail::reduction::Convert<detail::reduction::Sum<double>>(),
        view_of<TypeParam>(std::vector<double>(length, 0.5)), view_of<TypeParam>(keys), false, out);
    EXPECT_THAT(values_of(out), testing::Each(3.5));
  }
}

TYPED_TEST(ByKeys, GiveAccurateSumsWithTheSameBitsInAnyOrderAndOnAnyBackEnd) {
  constexpr int length = 100'000, key_count = 50;
  Random random(2);
  std::vector<int> keys(length);
  std::vector<double> values(length);
  std::vector<long double> totals(key_count), sizes(key_count);
  for (int i = 0; i < length; ++i) {
    const int key = keys[i] = static_cast<int>(below(random, key_count));
    values[i] = std::ldexp(std::generate_canonical<double, 53>(random) - 0.5,
                           30 * key - 700 - static_cast<int>(below(random, 80)));
    totals[key] += values[i];
    sizes[key] += std::abs(values[i]);
  }
  const std::vector<double> found = by_keys<TypeParam>(values, keys, key_count, sums);
  for (int key = 0; key < key_count; ++key)
    EXPECT_LE(std::abs(found[key] - totals[key]), sizes[key] * Doubles::epsilon()) << key;
  std::ranges::reverse(keys);
  std::ranges::reverse(values);
  EXPECT_EQ(by_keys<TypeParam>(values, keys, key_count, sums), found);
  EXPECT_EQ(by_keys<HostExec>(values, keys, key_count, sums), found);
}

TYPED_TEST(ByKeys, KeepNanAndInfinityToTheirOwnKeys) {
  constexpr double inf = Doubles::infinity(), nan = Doubles::quiet_NaN(), most = Doubles::max();
  const std::vector<double> values{1, nan, inf, 1, -inf, 1, inf, -inf, most, most, most, -most, 2, 3};
  const std::vector<int> keys{0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6};
  EXPECT_THAT(by_keys<TypeParam>(values, keys, 8, sums),
              ElementsAre(IsNan(), inf, -inf, IsNan(), inf, 0, 5, 0));
  EXPECT_THAT(by_keys<TypeParam>(values, keys, 8, minima),
              ElementsAre(IsNan(), 1, -inf, -inf, most, -most, 2, inf));
  EXPECT_THAT(by_keys<TypeParam>(values, keys, 8, maxima),
              ElementsAre(IsNan(), inf, 1, inf, most, most, 3, -inf));
}

TYPED_TEST(ByKeys, TakeIntegersAndComplexNumbers) {
  using Integers = std::numeric_limits<std::int64_t>;
  const std::vector<std::int64_t> integers{Integers::min(), 5, -3, 2};
  const std::vector<int> keys{0, 0, 2, 2};
  EXPECT_THAT(by_keys<TypeParam>(integers, keys, 3, sums), ElementsAre(Integers::min() + 5, 0, -1));
  EXPECT_THAT(by_keys<TypeParam>(integers, keys, 3, minima),
              ElementsAre(Integers::min(), Integers::max(), -3));

  using Complex = Kokkos::complex<float>;
  const std::vector<Complex> numbers{{1, 1e-30F}, {2, 1e-30F}, {0, -4}, {0.5, 0}};
  EXPECT_THAT(by_keys<TypeParam>(numbers, keys, 3, sums),
              ElementsAre(Complex(3, 2e-30F), Complex(), Complex(0.5, -4)));
}

TYPED_TEST(ByKeys, RefuseMismatchesBeforeAnyKernel) {
  const TypeParam exec;
  const Kokkos::View<double*, TypeParam> x("x", 4), out("out", 2);
  const Kokkos::View<int*, TypeParam> few("few", 3), keys("keys", 4);
  const Kokkos::View<double*, TypeParam> over_keys(reinterpret_cast<double*>(keys.data()), 2);
  const ToolsLog log = log_tools([&] {
    EXPECT_THAT([&] { sum(exec, x, by_key(few), out); },
                throws<std::invalid_argument>("\"few\" (3)", "differ"));
    EXPECT_THAT([&] { sum(exec, x, by_key(keys), x); }, throws<std::invalid_argument>("shares elements"));
    EXPECT_THAT([&] { sum(exec, x, by_key(keys), over_keys); },
                throws<std::invalid_argument>("shares elements"));
  });
  EXPECT_THAT(log.kernels, testing::IsEmpty());
}

}  // namespace
}  // namespace stiva::test
