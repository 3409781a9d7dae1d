// SPDX-License-Identifier: Apache-2.0
// stiva::parallel_reduce against Kokkos' own, on seeded ranges and boxes. All terms are small integers, so
// that the order of additions does not show.

#include <array>
#include <cstdint>
#include <type_traits>

#include <stiva/parallel_reduce.hpp>

#include "support/backends.hpp"
#include "support/random.hpp"
#include "support/tools_log.hpp"
#include "support/views.hpp"

namespace stiva::test {
namespace {

/// Depends on every index, on their order, and on their type.
template <class... Index>
KOKKOS_FUNCTION int term(Index... index) {
  std::uint64_t hash = 0;
  ((hash = (hash + static_cast<std::uint64_t>(index - 5000) + sizeof(Index) +
            (std::is_signed_v<Index> ? 16 : 0)) *
           0x9E3779B97F4A7C15U),
   ...);
  return static_cast<int>(hash >> 54) - 500;
}

template <int N>
struct Sums {
  double values[N] = {};
  KOKKOS_FUNCTION void operator+=(const Sums& other) {
    for (int i = 0; i < N; ++i) values[i] += other.values[i];
  }
  bool operator==(const Sums&) const = default;
};

struct Twice {};

template <class Exec>
struct Add {
  using execution_space = Exec;
  template <class I, class T>
  KOKKOS_FUNCTION void operator()(I i, T& total) const {
    total += term(i);
  }
};

struct AddOverBox {
  template <class I>
  KOKKOS_FUNCTION void operator()(Twice, I i, I j, double& total) const {
    total += 2 * term(i, j);
  }
  template <class I>
  KOKKOS_FUNCTION void operator()(I i, I j, I k, I l, I m, double& total) const {
    total += term(i, j, k, l, m);
  }
};

template <int N>
struct AddMany {
  KOKKOS_FUNCTION void operator()(int i, Sums<N>& sums) const { sums.values[(i & 0xFFFF) % N] += term(i); }
};

struct LargeFunctor {
  std::array<int, 2048> table;
  KOKKOS_FUNCTION void operator()(int i, double& total) const {
    total += reinterpret_cast<const int*>(&table)[i & 2047];
  }
};

struct Highest {
  KOKKOS_FUNCTION void operator()(int i, int& most) const { join(most, term(i)); }
  KOKKOS_FUNCTION void init(int& most) const { most = -9999; }
  KOKKOS_FUNCTION void join(int& most, const int& other) const { most = other > most ? other : most; }
  KOKKOS_FUNCTION void final(int& most) const { most *= 3; }
};

struct HighestInBins {
  using value_type = int[];
  unsigned value_count;
  KOKKOS_FUNCTION void operator()(int i, int most[]) const {
    int& bin = most[static_cast<unsigned>(i) % value_count];
    bin = term(i) > bin ? term(i) : bin;
  }
  KOKKOS_FUNCTION void init(int most[]) const {
    for (unsigned bin = 0; bin < value_count; ++bin) most[bin] = -9999;
  }
  KOKKOS_FUNCTION void join(int most[], const int other[]) const {
    for (unsigned bin = 0; bin < value_count; ++bin)
      most[bin] = other[bin] > most[bin] ? other[bin] : most[bin];
  }
  KOKKOS_FUNCTION void final(int most[]) const { most[0] += most[value_count - 1]; }
};

template <class Exec>
struct SumAndLeast {
  using execution_space = Exec;
  KOKKOS_FUNCTION void operator()(int i, double& total, int& least) const {
    total += term(i);
    least = term(i) < least ? term(i) : least;
  }
};

struct CountJoins {
  using reducer = CountJoins;
  using value_type = int;
  using result_view_type = Kokkos::View<int, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;
  int* result;
  KOKKOS_FUNCTION void init(int& joins) const { joins = 0; }
  KOKKOS_FUNCTION void join(int& joins, const int& other) const { joins += other + 1; }
  KOKKOS_FUNCTION int& reference() const { return *result; }
  KOKKOS_FUNCTION result_view_type view() const { return result_view_type(result); }
};

const auto by_kokkos = [](auto&&... arguments) { Kokkos::parallel_reduce(arguments...); };

/// `run(parallel_reduce, begin, length)` returns what it found.
template <class Run>
void expect_the_same(unsigned seed, const Run& run) {
  Random random(seed);
  for (const int longest : {0, 1, 40, 300, 3000, 20'000, 70'000, 400'000}) {
    const int begin = static_cast<int>(below(random, 2000));
    const int length = longest - static_cast<int>(below(random, longest / 2 + 1));
    EXPECT_EQ(run(stiva::parallel_reduce, begin, length), run(by_kokkos, begin, length))
        << length << " indices from " << begin;
  }
}

template <class Value, class Policy, class Functor>
void expect_the_same_variable(unsigned seed, const Functor& functor, int shift = 0) {
  expect_the_same(seed, [&](const auto& reduce, int begin, int length) {
    Value value{};
    reduce("variable", Policy(begin + shift, begin + shift + length), functor, value);
    return value;
  });
}

STIVA_BACKEND_SUITE(LikeKokkos);

TYPED_TEST(LikeKokkos, WithACount) {
  expect_the_same(1, [](const auto& reduce, int /*begin*/, int length) {
    std::array<double, 2> totals{7, 7};
    reduce(length, Add<TypeParam>(), totals[0]);
    reduce("count", static_cast<std::size_t>(length), Add<TypeParam>(), totals[1]);
    return totals;
  });
}

TYPED_TEST(LikeKokkos, WithEachIndexTypeAndSchedule) {
  using Kokkos::IndexType, Kokkos::RangePolicy;
  expect_the_same_variable<double, RangePolicy<TypeParam, IndexType<int>>>(2, Add<TypeParam>(), -30'000);
  expect_the_same_variable<double, RangePolicy<TypeParam, IndexType<unsigned>>>(3, Add<TypeParam>());
  expect_the_same_variable<
      double, RangePolicy<TypeParam, IndexType<std::int64_t>, Kokkos::Schedule<Kokkos::Dynamic>>>(
      4, Add<TypeParam>(), -1000);
}

TYPED_TEST(LikeKokkos, WithMembersLargeValuesAndLargeFunctors) {
  using Range = Kokkos::RangePolicy<TypeParam>;
  expect_the_same_variable<int, Range>(5, Highest());
  expect_the_same_variable<Sums<13>, Range>(6, AddMany<13>());
  expect_the_same_variable<Sums<64>, Range>(7, AddMany<64>());
  LargeFunctor large{};
  for (int i = 0; i < 2048; ++i) large.table[i] = term(i);
  expect_the_same_variable<double, Range>(8, large);
}

TYPED_TEST(LikeKokkos, OverBoxes) {
  using Kokkos::Iterate, Kokkos::MDRangePolicy, Kokkos::Rank;
  expect_the_same(9, [](const auto& reduce, int begin, int length) {
    const int width = 1 + begin % 300;
    std::array<double, 2> totals{7, 7};
    reduce("tagged",
           MDRangePolicy<TypeParam, Rank<2, Iterate::Left, Iterate::Right>, Twice, Kokkos::IndexType<long>>(
               {-3, begin}, {width - 3, begin + length / width}),
           AddOverBox(), totals[0]);
    reduce("rank 5",
           MDRangePolicy<TypeParam, Rank<5>, Kokkos::IndexType<int>>(
               {0, 1, 2, 3, 4}, {1 + begin % 5, 3, 2 + length / 200, 8, 5 + begin % 7}),
           AddOverBox(), totals[1]);
    return totals;
  });
}

TYPED_TEST(LikeKokkos, IntoViewsAndReducers) {
  expect_the_same(10, [](const auto& reduce, int begin, int length) {
    const Kokkos::RangePolicy<TypeParam> range(begin, begin + length);
    const Kokkos::View<double, TypeParam> near("near"), in_reducer("in reducer");
    const Kokkos::View<double, Kokkos::HostSpace> on_host("on host");
    double variable = 7;
    reduce("near", range, Add<TypeParam>(), near);
    reduce("on host", range, Add<TypeParam>(), on_host);
    reduce("reducer", range, Add<TypeParam>(), Kokkos::Sum<double, TypeParam>(in_reducer));
    reduce("reducer", range, Add<TypeParam>(), Kokkos::Sum<double>(variable));
    Kokkos::fence();
    return std::array{value_of(near), on_host(), value_of(in_reducer), variable};
  });
}

TYPED_TEST(LikeKokkos, IntoArrays) {
  expect_the_same(11, [](const auto& reduce, int begin, int length) {
    const Kokkos::RangePolicy<TypeParam> range(begin, begin + length);
    // Up to 512 bytes are Stiva's, and more are Kokkos'.
    const HighestInBins functor{1 + static_cast<unsigned>(begin) % 150};
    const Kokkos::View<int*, TypeParam> in_view("in view", functor.value_count);
    const Kokkos::View<int*, Kokkos::HostSpace> on_host("on host", functor.value_count);
    reduce("view", range, functor, in_view);
    reduce("on host", range, functor, on_host);
    Kokkos::fence();
    return std::pair(values_of(in_view), values_of(on_host));
  });
}

TYPED_TEST(LikeKokkos, WithSeveralResultsOnTheSpaceThatKokkosChooses) {
  expect_the_same(12, [](const auto& reduce, int /*begin*/, int length) {
    double total = 7;
    int least = 7;
    const ToolsLog log = log_tools(
        [&] { reduce("several", length, SumAndLeast<TypeParam>(), total, Kokkos::Min<int>(least)); });
    return std::tuple(total, least, log.kernel_instances.back());
  });
}

TYPED_TEST(LikeKokkos, InNamingTheFunctorToATool) {
  const auto name_by = [](const auto& reduce) {
    double total = 0;
    return log_tools([&] { reduce(100'000, Add<TypeParam>(), total); }).kernels;
  };
  EXPECT_THAT(name_by(by_kokkos), testing::Contains(testing::HasSubstr("Add")));
  EXPECT_THAT(name_by(stiva::parallel_reduce), testing::Contains(testing::HasSubstr("Add")));
}

TYPED_TEST(LikeKokkos, InJoiningNothingOverAnEmptyRange) {
  const auto joins_by = [](const auto& reduce) {
    int joins = -1;
    reduce("empty", Kokkos::RangePolicy<TypeParam>(4, 4), Add<TypeParam>(), CountJoins{&joins});
    return joins;
  };
  EXPECT_EQ(joins_by(stiva::parallel_reduce), joins_by(by_kokkos));
}

// With its deprecated code, Kokkos takes such a count for a huge one.
#ifndef KOKKOS_ENABLE_DEPRECATED_CODE_4
TEST(LikeKokkosDeathTest, InRefusingANegativeCount) {
  using Exec = Kokkos::DefaultExecutionSpace;
  using Index = Kokkos::RangePolicy<Exec>::index_type;
  if (std::is_same_v<Index, std::size_t>) GTEST_SKIP() << "Kokkos takes it for a huge one here";
  double total = 0;
  EXPECT_DEATH(by_kokkos("negative", -1, Add<Exec>(), total), "unsafe implicit conversion");
  EXPECT_DEATH(stiva::parallel_reduce("negative", -1, Add<Exec>(), total), "unsafe implicit conversion");
}
#endif

}  // namespace
}  // namespace stiva::test
