// SPDX-License-Identifier: Apache-2.0
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <type_traits>

#include <stiva/exact_accumulator.hpp>

#include "exact/inputs.hpp"
#include "support/backends.hpp"

namespace stiva::test {
namespace {

static_assert(std::is_trivially_copyable_v<ExactAccumulator>);
static_assert(Kokkos::is_reducer_v<ExactSum<>>);

using F = Format<double>;
constexpr double largest = std::numeric_limits<double>::max();

template <class T = double>
auto bits_of_sum(std::initializer_list<double> numbers) {
  ExactAccumulator sum;
  for (const double x : numbers) sum += x;
  return bits_of(sum.value<T>());
}

auto bits_of_product(double x, double y) { return bits_of(ExactAccumulator().add_product(x, y).value()); }

TEST(Accumulator, RoundsTiesToEven) {
  EXPECT_EQ(bits_of_sum({1, 0x1p-53}), bits_of(1.0));
  EXPECT_EQ(bits_of_sum({1, 0x3p-53}), bits_of(1 + 0x1p-51));
  EXPECT_EQ(bits_of_sum({1, 0x1p-53, from_bits<double>(1)}), bits_of(1 + 0x1p-52));
  EXPECT_EQ(bits_of_sum({-1, -0x3p-53, from_bits<double>(1)}), bits_of(-1 - 0x1p-52));
  EXPECT_EQ(bits_of_sum({2, -0x1p-53}), bits_of(2.0));
}

TEST(Accumulator, RoundsToFloatOnce) {
  // By way of a double, this would be a tie, and 1.
  EXPECT_EQ(bits_of_sum<float>({1, 0x1p-24, 0x1p-100}), bits_of(1 + 0x1p-23F));
  EXPECT_EQ(bits_of_sum<float>({0x1p-150}), 0U);
  EXPECT_EQ(bits_of_sum<float>({0x1p-150, 0x1p-900}), 1U);
  EXPECT_EQ(bits_of_sum<float>({0x1p128}), Format<float>::infinity);
}

TEST(Accumulator, OverflowsOnlyInTheEnd) {
  EXPECT_EQ(bits_of_sum({largest, largest, -largest}), bits_of(largest));
  EXPECT_EQ(bits_of_sum({largest, 0x1p970, -1}), bits_of(largest));
  EXPECT_EQ(bits_of_sum({largest, 0x1p970}), F::infinity);
  EXPECT_EQ(bits_of_sum({-largest, -largest}), F::sign | F::infinity);
}

TEST(Accumulator, KeepsProductsThatNoDoubleHolds) {
  const auto least = from_bits<double>(1);
  ExactAccumulator sum;
  sum.add_product(largest, largest).add_product(least, 0.5);
  EXPECT_EQ(bits_of(sum.value()), F::infinity);
  EXPECT_EQ(bits_of(sum.add_product(largest, -largest).value()), 0U);
  EXPECT_EQ(bits_of(sum.add_product(least, least).value()), 1U);
}

TEST(Accumulator, GivesZeroASignOnlyByUnderflow) {
  EXPECT_EQ(bits_of_sum({}), 0U);
  EXPECT_EQ(bits_of_sum({from_bits<double>(F::sign)}), 0U);
  EXPECT_EQ(bits_of_sum({-1, 1}), 0U);
  EXPECT_EQ(bits_of_product(-0x1p-600, 0x1p-600), F::sign);
}

TEST(Accumulator, FollowsIeeeOnInfinitiesAndNan) {
  const auto infinity = from_bits<double>(F::infinity), nan = from_bits<double>(F::sign | F::infinity | 5);
  EXPECT_EQ(bits_of_sum({infinity, -largest, infinity}), F::infinity);
  EXPECT_EQ(bits_of_sum({1, negated(infinity)}), F::sign | F::infinity);
  EXPECT_EQ(bits_of_sum({infinity, negated(infinity)}), F::quiet_nan);
  EXPECT_EQ(bits_of_sum({1, nan}), F::quiet_nan);
  EXPECT_EQ(bits_of_product(infinity, from_bits<double>(F::sign | 1)), F::sign | F::infinity);
  EXPECT_EQ(bits_of_product(negated(infinity), negated(infinity)), F::infinity);
  EXPECT_EQ(bits_of_product(infinity, 0), F::quiet_nan);
  EXPECT_EQ(bits_of_product(0, nan), F::quiet_nan);
}

TEST(Accumulator, TakesIntegersWholeAndSubtracts) {
  ExactAccumulator sum;
  sum += std::numeric_limits<std::uint64_t>::max();
  sum += std::numeric_limits<std::int64_t>::min();
  sum -= std::numeric_limits<std::int64_t>::max();
  sum -= -3;
  sum -= 0.25F;
  EXPECT_EQ(sum.value(), 2.75);
}

TEST(Accumulator, CarriesBeforeItsWordsOverflow) {
  for (const double x : {0x1.fffffffffffffp-900, -0x1.fffffffffffffp-900}) {
    ExactAccumulator sum;
    sum += x;
    for (int doubling = 0; doubling < 1000; ++doubling) sum += sum;
    EXPECT_EQ(sum.value(), x * 0x1p1000);
    for (int doubling = 0; doubling < 3000; ++doubling) sum += sum;
    EXPECT_EQ(bits_of(sum.value()), (bits_of(x) & F::sign) | F::infinity);
  }
}

STIVA_BACKEND_SUITE(Reducer);

/// 1e16, 1, -1e16 and so on, of which an ordinary sum loses the ones.
struct AddTriples {
  KOKKOS_FUNCTION void operator()(int i, ExactAccumulator& sum) const {
    sum += i % 3 == 1 ? 1 : (1 - i % 3) * 1e16;
  }
  KOKKOS_FUNCTION void operator()(int i, int j, ExactAccumulator& sum) const { (*this)(i + j, sum); }
};

TYPED_TEST(Reducer, ReducesARange) {
  ExactAccumulator sum;
  sum += 99;
  Kokkos::parallel_reduce(Kokkos::RangePolicy<TypeParam>(0, 300'000), AddTriples{}, ExactSum<>(sum));
  EXPECT_EQ(sum.value(), 100'000);
  Kokkos::parallel_reduce(Kokkos::RangePolicy<TypeParam>(0, 0), AddTriples{}, ExactSum<>(sum));
  EXPECT_EQ(sum.value(), 0);
}

TYPED_TEST(Reducer, ReducesABoxIntoAView) {
  using Space = typename TypeParam::memory_space;
  const Kokkos::View<ExactAccumulator, Space> sum("sum");
  // A GPU's shared memory holds the accumulators of a small tile only.
  const Kokkos::MDRangePolicy<TypeParam, Kokkos::Rank<2>> box({0, 0}, {30, 70}, {8, 4});
  Kokkos::parallel_reduce(box, AddTriples{}, ExactSum(sum));
  EXPECT_EQ(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), sum)().value(), 700);
}

template <class Exec>
int wrong_team_sums() {
  using Policy = Kokkos::TeamPolicy<Exec>;
  int wrong = 0;
  Kokkos::parallel_reduce(
      Policy(5, is_device<Exec> ? 32 : 1),
      KOKKOS_LAMBDA(const typename Policy::member_type& team, int& count) {
        ExactAccumulator sum;
        const int triples = 100 * team.league_rank();
        Kokkos::parallel_reduce(Kokkos::TeamThreadRange(team, 3 * triples), AddTriples{},
                                ExactSum<typename Exec::memory_space>(sum));
        if (sum.value() != triples) ++count;
      },
      wrong);
  return wrong;
}

TYPED_TEST(Reducer, ReducesAndRoundsInsideATeam) { EXPECT_EQ(wrong_team_sums<TypeParam>(), 0); }

}  // namespace
}  // namespace stiva::test
