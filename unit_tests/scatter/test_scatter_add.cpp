// SPDX-License-Identifier: Apache-2.0
#include <cstdint>
#include <vector>

#include <Kokkos_DynRankView.hpp>
#include <Kokkos_OffsetView.hpp>

#include <stiva/scatter.hpp>

#include "scatter/keys.hpp"
#include "support/streams.hpp"
#include "support/tools_log.hpp"
#include "support/views.hpp"

namespace stiva::test {
namespace {

/// Adds to 0 to 10 neighbouring cells, which is more than a thread holds back.
template <class Exec>
struct Spread {
  using execution_space = Exec;
  Kokkos::View<int*, Exec> keys;
  int cells;

  template <class Into>
  KOKKOS_FUNCTION static void spread(int i, int key, int cells, Into& into) {
    for (int k = 0; k < (i / 64) % 11; ++k) into.add((key + k) % cells, i % 7 - 3);
  }
  KOKKOS_FUNCTION void operator()(int i, Scatter<double>& into) const { spread(i, keys(i), cells, into); }
};

struct SerialSums {
  std::vector<double> sums;
  KOKKOS_FUNCTION void add([[maybe_unused]] int cell, [[maybe_unused]] double value) {
    KOKKOS_IF_ON_HOST((sums[cell] += value;))
  }
};

/// Calls `scatter(length, functor, out)` on seeded inputs.
template <class Exec, class Run>
void check_random_scatters(Random& random, int rounds, std::int64_t longest, const Run& scatter) {
  for (int round = 0; round < rounds && !testing::Test::HasFailure(); ++round) {
    const auto length = static_cast<int>(round % 2 == 0 ? longest : 1 + any_length(random, longest));
    const auto cells = static_cast<int>(1 + any_length(random, 1 << 20));
    const std::vector<int> keys = random_keys(random, length, cells);
    SerialSums serial{std::vector<double>(cells, 0.5)};
    const auto out = view_of<Exec>(serial.sums);
    for (int i = 0; i < length; ++i) Spread<Exec>::spread(i, keys[i], cells, serial);
    scatter(length, Spread<Exec>{view_of<Exec>(keys), cells}, out);
    EXPECT_TRUE(values_of(out) == serial.sums) << length << " indices into " << cells;
  }
}

using OneOutput = std::integer_sequence<int, 0>;

template <class Exec, class Out>
auto job_for(int length, const Spread<Exec>& functor, const Out& out) {
  namespace scattering = detail::scattering;
  const auto box = detail::box_of(Kokkos::RangePolicy<Exec>(0, length));
  using Deposits = scattering::Deposits<void, Spread<Exec>, OneOutput, double>;
  using Output = scattering::Destination<double, scattering::Add, 1>;
  return scattering::ScatterJob<std::remove_const_t<decltype(box)>, Deposits, detail::NoFaults, Output>{
      box, {{scattering::destination_for(Exec(), out)}}, {functor}, {}};
}

STIVA_BACKEND_SUITE(ScatterAdd);

TYPED_TEST(ScatterAdd, MatchesASerialLoop) {
  Random random(1);
  check_random_scatters<TypeParam>(random, 30, longest_input<TypeParam>(2'000'000, 30'000),
                                   [](const auto&... arguments) { scatter_add("spread", arguments...); });
}

TYPED_TEST(ScatterAdd, MatchesASerialLoopInTeams) {
  Random random(2);
  const TypeParam exec;
  check_random_scatters<TypeParam>(random, 30, longest_for_teams<TypeParam>(), [&](const auto&... arguments) {
    detail::Launcher launcher(exec, any_machine<TypeParam>(random));
    detail::scattering::scatter_on_device("spread", launcher, job_for(arguments...), OneOutput());
  });
}

TEST(ScatterAddOnAHost, MatchesASerialLoopWithAnyNumberOfThreads) {
  Random random(3);
  const HostExec exec;
  check_random_scatters<HostExec>(random, 30, 100'000, [&](const auto&... arguments) {
    detail::Launcher launcher(exec, {.multiprocessors = static_cast<int>(1 + any_length(random, 500))});
    detail::scattering::scatter_on_host("spread", launcher, job_for(arguments...), OneOutput());
  });
}

TEST(ScatterAddOnAHost, TakesBoundedMemory) {
  constexpr std::int64_t outbox_bytes = 200'000, bound = 64 << 20;
  for (const int threads : {1, 2, 16, 256, 100'000}) {
    for (const std::int64_t span : {1, 1000, 1 << 20, 1 << 30}) {
      for (const bool widened : {false, true}) {
        const std::int64_t copy_bytes = 8 * detail::scattering::copy_length<double>(span);
        const auto plan = detail::scattering::host_scatter(threads, std::int64_t{1} << 40, span, widened,
                                                           copy_bytes, outbox_bytes);
        EXPECT_LE(plan.copies * copy_bytes + (plan.has_outboxes ? plan.tasks * outbox_bytes : 0), bound);
        EXPECT_GE(plan.tasks, std::min(threads, 256));
      }
    }
  }
}

struct Transposed {};

template <class T>
struct Count {
  int first = 0;
  KOKKOS_FUNCTION void operator()(Transposed /*tag*/, int i, int j, Scatter<T>& into) const {
    into.add(first + j % 3, i % 2, 1);
  }
};

template <class Exec, class Out>
void count_into(const Out& out, int first = 0) {
  using Points = Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2>, Transposed>;
  scatter_add(Points({1, 0}, {4, 3000}), Count<typename Out::value_type>{first}, out);
}

TYPED_TEST(ScatterAdd, TakesBoxesTagsAndEveryKindOfOutput) {
  const auto memory = view_of<TypeParam>(std::vector<int>(8, 0));
  const Kokkos::View<int**, Kokkos::LayoutLeft, TypeParam> whole(memory.data(), 4, 2);
  const Kokkos::View<int**, Kokkos::LayoutLeft, TypeParam> padded =
      Kokkos::subview(whole, std::pair(0, 3), Kokkos::ALL);
  count_into<TypeParam>(padded);
  count_into<TypeParam>(
      Kokkos::Experimental::OffsetView<int**, Kokkos::LayoutLeft, TypeParam>(whole, {-5, 0}), -5);
  count_into<TypeParam>(Kokkos::DynRankView<int, Kokkos::LayoutLeft, TypeParam>(memory.data(), 4, 2));
  EXPECT_THAT(values_of(memory), testing::ElementsAre(3000, 3000, 3000, 0, 6000, 6000, 6000, 0));

  using Complex = Kokkos::complex<float>;
  const Kokkos::View<Complex*, TypeParam> numbers("numbers", 6);
  count_into<TypeParam>(Kokkos::View<Complex**, Kokkos::LayoutRight, TypeParam>(numbers.data(), 3, 2));
  EXPECT_EQ(values_of(numbers)[5], Complex(2000));
}

TEST(ScatterAddDeathTest, NamesTheWrongNumberOfIndices) {
  EXPECT_DEATH(count_into<HostExec>(Kokkos::View<int*, HostExec>("flat", 9)), "an index for each dimension");
}

TYPED_TEST(ScatterAdd, UsesItsInstanceAndNeitherAllocatesNorWaitsOnceWarm) {
  const TypeParam exec = new_instance<TypeParam>();
  const Spread<TypeParam> spread{view_of<TypeParam>(std::vector<int>(10'000, 5)), 100};
  const auto out = view_of<TypeParam>(std::vector<double>(100));
  const auto run = [&] { scatter_add("mine", Kokkos::RangePolicy(exec, 0, 10'000), spread, out); };
  run();
  const ToolsLog log = log_tools(run);
  exec.fence();
  EXPECT_THAT(log.kernels, testing::Contains("mine"));
  EXPECT_THAT(log.kernel_instances, testing::Each(Kokkos::Tools::Experimental::device_id(exec)));
  EXPECT_THAT(log.allocations, testing::IsEmpty());
  EXPECT_THAT(log.fences, testing::IsEmpty());
}

}  // namespace
}  // namespace stiva::test
