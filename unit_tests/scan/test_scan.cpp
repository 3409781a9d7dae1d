// SPDX-License-Identifier: Apache-2.0
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include <stiva/parallel_scan.hpp>

#include "support/any_machine.hpp"
#include "support/streams.hpp"
#include "support/tools_log.hpp"
#include "support/views.hpp"

namespace stiva::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

template <class Exec, class T>
struct ExclusiveSum {
  using execution_space = Exec;
  Kokkos::View<T*, Exec> in, out;
  int begin = 0;

  KOKKOS_FUNCTION void operator()(int i, T& partial, bool is_final) const {
    const T term = in(i - begin);
    if (is_final) out(i - begin) = partial;
    partial += term;
  }
};

/// x -> scale * x + shift, and as many more such maps. Composing them does not commute.
template <int N>
struct Affine {
  std::uint32_t scale[N], shift[N];
  bool operator==(const Affine&) const = default;
};

struct Backwards {};

/// An inclusive scan, with an init and a join.
template <class Exec, int N>
struct Compose {
  Kokkos::View<Affine<N>*, Exec> out;

  KOKKOS_FUNCTION void init(Affine<N>& map) const {
    for (int k = 0; k < N; ++k) {
      map.scale[k] = 1;
      map.shift[k] = 0;
    }
  }
  KOKKOS_FUNCTION void join(Affine<N>& earlier, const Affine<N>& later) const {
    for (int k = 0; k < N; ++k) {
      earlier.scale[k] *= later.scale[k];
      earlier.shift[k] = earlier.shift[k] * later.scale[k] + later.shift[k];
    }
  }
  KOKKOS_FUNCTION void advance(std::int64_t i, Affine<N>& partial) const {
    Affine<N> step;
    for (int k = 0; k < N; ++k) {
      step.scale[k] = static_cast<std::uint32_t>(i) * 2654435762U + 3;
      step.shift[k] = static_cast<std::uint32_t>(i + k);
    }
    join(partial, step);
  }
  KOKKOS_FUNCTION void operator()(std::int64_t i, Affine<N>& partial, bool is_final) const {
    advance(i, partial);
    if (is_final) out(i) = partial;
  }
};

/// Calls `scan(policy, functor, total)` on seeded inputs.
template <class Exec, class T, class Scan>
void check_sums(Random& random, std::int64_t length, const Scan& scan) {
  std::vector<T> values(length), wanted(length);
  for (T& value : values) value = static_cast<T>(below(random, 41) - 20);
  std::exclusive_scan(values.begin(), values.end(), wanted.begin(), T());
  const auto in = view_of<Exec>(values);
  // In place, half of the time.
  const auto out = one_in(random, 2) ? in : Kokkos::View<T*, Exec>("out", length);
  const auto begin = static_cast<int>(below(random, 2) * below(random, 1000));
  T total = 99;
  scan(Kokkos::RangePolicy<Exec>(begin, begin + length), ExclusiveSum<Exec, T>{in, out, begin}, total);
  EXPECT_TRUE(values_of(out) == wanted) << length;
  EXPECT_EQ(total, std::accumulate(values.begin(), values.end(), T())) << length;
}

template <class Exec, int N, class Scan>
void check_order(std::int64_t length, const Scan& scan) {
  const Compose<Exec, N> compose{Kokkos::View<Affine<N>*, Exec>("maps", length)};
  std::vector<Affine<N>> wanted(length);
  Affine<N> partial, total;
  compose.init(partial);
  for (std::int64_t i = 0; i < length; ++i) {
    compose.advance(i, partial);
    wanted[i] = partial;
  }
  scan(Kokkos::RangePolicy<Exec>(0, length), compose, total);
  EXPECT_TRUE(values_of(compose.out) == wanted) << length;
  EXPECT_TRUE(total == partial) << length;
}

template <class Exec, class Scan>
void check_random_scans(Random& random, int rounds, std::int64_t longest, const Scan& scan) {
  for (int round = 0; round < rounds && !testing::Test::HasFailure(); ++round) {
    const auto length = [&] { return round == 0 ? longest : round == 1 ? 0 : any_length(random, longest); };
    check_sums<Exec, int>(random, length(), scan);
    check_sums<Exec, double>(random, length(), scan);
    check_order<Exec, 1>(length(), scan);
    check_order<Exec, 20>(length() / 8, scan);
  }
}

STIVA_BACKEND_SUITE(Scan);

TYPED_TEST(Scan, MatchesASerialLoop) {
  Random random(1);
  check_random_scans<TypeParam>(random, 30, longest_input<TypeParam>(3'000'000, 100'000),
                                stiva::parallel_scan);
}

/// The kernels for GPUs. A host's teams are threads, which may wait for each other.
template <class Exec, bool InOnePass>
void check_scans_in_teams(unsigned seed) {
  namespace scanning = detail::scanning;
  Random random(seed);
  const auto in_teams = [&]<class Policy, class Functor, class T>(const Policy& policy,
                                                                  const Functor& functor, T& total) {
    detail::Launcher launcher(policy.space(), any_machine<Exec>(random));
    const scanning::Steps<Policy, Functor, T> steps(policy, functor);
    if constexpr (InOnePass && sizeof(T) <= 8)
      scanning::scan_in_one_pass("scan", launcher, steps, detail::delivery_of<Exec>(total));
    else
      scanning::scan_in_two_passes("scan", launcher, steps, detail::delivery_of<Exec>(total));
  };
  check_random_scans<Exec>(random, 12, longest_for_teams<Exec>(), in_teams);
}

TYPED_TEST(Scan, MatchesASerialLoopInTwoPassesInTeams) { check_scans_in_teams<TypeParam, false>(2); }

TYPED_TEST(Scan, MatchesASerialLoopInOnePassInTeams) {
  if constexpr (is_device<TypeParam> && !detail::teams_may_wait<TypeParam>)
    GTEST_SKIP() << "its teams must not wait for each other";
  else
    check_scans_in_teams<TypeParam, true>(4);
}

template <class Exec>
struct Tagged {
  Kokkos::View<int*, Exec> out;
  KOKKOS_FUNCTION void operator()(int /*i*/, float& /*partial*/, bool /*is_final*/) const {}
  KOKKOS_FUNCTION void operator()(const Backwards& /*tag*/, int i, int& partial, const bool is_final) const {
    partial += i;
    if (is_final) out(2 - i) = partial;
  }
};

template <class Exec>
void scan_with_lambdas(const Kokkos::View<int*, Exec>& out, long& total) {
  const Kokkos::RangePolicy<Exec> policy(0, 3);
  stiva::parallel_scan(
      policy, KOKKOS_LAMBDA(int i, int& partial, const bool is_final) {
        partial += 5;
        if (is_final) out(i) = partial;
      });
  stiva::parallel_scan(policy, KOKKOS_LAMBDA(int i, long& partial, bool) { partial += out(i); }, total);
}

TYPED_TEST(Scan, TakesEveryOverloadOfKokkos) {
  const Kokkos::View<int*, TypeParam> out("out", 3);
  const ExclusiveSum<TypeParam, int> sum{view_of<TypeParam>(std::vector{1, 2, 3}), out};
  const Kokkos::RangePolicy<TypeParam> policy(0, 3);
  const auto scanned = [&](const auto&... arguments) {
    Kokkos::deep_copy(out, 9);
    stiva::parallel_scan(arguments...);
    return values_of(out);
  };
  EXPECT_THAT(scanned(3, sum), ElementsAre(0, 1, 3));
  EXPECT_THAT(scanned(policy, sum), ElementsAre(0, 1, 3));
  EXPECT_THAT(scanned("label", std::size_t{3}, sum), ElementsAre(0, 1, 3));
  EXPECT_THAT(scanned(std::string("label"), policy, sum), ElementsAre(0, 1, 3));
  EXPECT_THAT(scanned(Kokkos::RangePolicy<TypeParam, Backwards>(0, 3), Tagged<TypeParam>{out}),
              ElementsAre(3, 1, 0));

  int totals[4] = {};
  stiva::parallel_scan(3, sum, totals[0]);
  stiva::parallel_scan(policy, sum, totals[1]);
  stiva::parallel_scan("label", 3, sum, totals[2]);
  stiva::parallel_scan("label", policy, sum, totals[3]);
  EXPECT_THAT(totals, testing::Each(6));

  const Kokkos::View<int, TypeParam> near("near");
  const Kokkos::View<int, Kokkos::HostSpace> far("far");
  stiva::parallel_scan(policy, sum, near);
  stiva::parallel_scan(policy, sum, far);
  EXPECT_EQ(value_of(near), 6);
  EXPECT_EQ(value_of(far), 6);

  long total = 0;
  scan_with_lambdas<TypeParam>(out, total);
  EXPECT_EQ(total, 30);
}

TYPED_TEST(Scan, GivesTheSameBitsInEachRun) {
  Random random(3);
  std::vector<double> values(1'000'000);
  for (double& value : values) value = std::generate_canonical<double, 53>(random) - 0.5;
  const ExclusiveSum<TypeParam, double> sum{view_of<TypeParam>(values), view_of<TypeParam>(values)};
  stiva::parallel_scan(values.size(), sum);
  const std::vector<double> first = values_of(sum.out);
  for (int run = 0; run < 5; ++run) {
    stiva::parallel_scan(values.size(), sum);
    EXPECT_TRUE(values_of(sum.out) == first);
  }
}

TYPED_TEST(Scan, UsesItsInstanceAndNeitherAllocatesNorWaitsOnceWarm) {
  const TypeParam exec = new_instance<TypeParam>();
  const Kokkos::View<int*, TypeParam> x("x", 100'000);
  const Kokkos::View<int, TypeParam> total("total");
  Kokkos::fence();
  const auto scan = [&] {
    stiva::parallel_scan("mine", Kokkos::RangePolicy(exec, 0, x.size()), ExclusiveSum<TypeParam, int>{x, x},
                         total);
  };
  scan();
  const ToolsLog log = log_tools(scan);
  exec.fence();
  ASSERT_THAT(log.kernels, testing::Not(IsEmpty()));
  EXPECT_THAT(log.kernels, testing::Each("mine"));
  EXPECT_THAT(log.kernel_instances, testing::Each(Kokkos::Tools::Experimental::device_id(exec)));
  EXPECT_THAT(log.allocations, IsEmpty());
  EXPECT_THAT(log.fences, IsEmpty());
}

}  // namespace
}  // namespace stiva::test
