// SPDX-License-Identifier: Apache-2.0
// Every launch of teams, as it is planned for each GPU, against the rule by which Kokkos would refuse it.

#include <stiva/reduce.hpp>

#include "copy/kernels.hpp"
#include "exact/device.hpp"
#include "support/backends.hpp"
#include "support/gpus.hpp"

namespace stiva::test {
namespace {

using detail::Shape;

testing::AssertionResult kokkos_accepts(const Gpu& gpu, const detail::TeamLaunch& launch, int resident) {
  const detail::Machine& limits = gpu.machine;
  const std::size_t bytes =
      launch.scratch_bytes + (launch.team_size + 2) * sizeof(double) + sizeof(std::int64_t);
  if (launch.teams > 0 && launch.team_size <= limits.team_size && bytes <= limits.scratch_per_team &&
      bytes * resident <= limits.scratch_per_multiprocessor &&
      launch.team_size * resident <= limits.threads_per_multiprocessor &&
      limits.fits(launch.team_size, launch.scratch_bytes, resident))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << gpu.name << ": " << resident << " teams of " << launch.team_size
                                     << " threads with " << bytes << " bytes each";
}

/// Matrices in LayoutRight.
template <class Visit>
void for_each_gpu_and_matrix(const Visit& visit) {
  constexpr std::array<std::int64_t, 12> lengths{2, 3, 4, 5, 9, 16, 31, 33, 255, 256, 10'000, 1 << 18};
  for (const Gpu& gpu : gpus)
    for (const std::int64_t rows : lengths)
      for (const std::int64_t columns : lengths) visit(gpu, Shape{2, {rows, columns}, {columns, 1}});
}

template <int Size>
void check_transposes() {
  using Kernel = detail::copying::TransposeKernel<detail::copying::WordOf<Size>>;
  for_each_gpu_and_matrix([](const Gpu& gpu, const Shape& right) {
    Shape left = right;
    left.stride[0] = 1;
    left.stride[1] = left.extent[0];
    const auto job = detail::copying::make_job({nullptr, Size, left}, {nullptr, Size, right});
    if (!job || !job->tiling) FAIL() << "not a transposition";
    Kernel kernel{nullptr, nullptr, *job->tiling};
    const detail::TeamLaunch launch = kernel.fit(gpu.machine);
    ASSERT_TRUE(kokkos_accepts(gpu, launch, Kernel::resident_teams)) << detail::extents_text(right);
    ASSERT_GE(std::int64_t{launch.teams} * launch.team_size * Kernel::words_per_thread,
              detail::element_count(right));
  });
}

TEST(DeviceLimits, HoldEveryChangeOfLayout) {
  check_transposes<1>();
  check_transposes<2>();
  check_transposes<4>();
  check_transposes<8>();
  check_transposes<16>();
}

template <class State>
testing::AssertionResult kokkos_accepts(const Gpu& gpu, const detail::GridShape& grid) {
  return kokkos_accepts(
      gpu, {grid.tiles * grid.parts, grid.team_size, detail::team_array_bytes<State>(grid.team_size)}, 1);
}

template <class Op>
void check_reductions() {
  namespace reduction = detail::reduction;
  using State = typename Op::State;
  using Convert = reduction::Convert<Op>;
  using Short = reduction::ShortAxesKernel<DefaultExec, reduction::ShortAxes<Op, Convert>>;
  for_each_gpu_and_matrix([](const Gpu& gpu, const Shape& matrix) {
    const reduction::WholeView<Op, reduction::Convert<Op>> whole{
        {}, {}, {}, {}, {{}, detail::make_plan(matrix)}};
    ASSERT_TRUE(kokkos_accepts<State>(gpu, whole.grid(gpu.machine)));
    for (const unsigned axes : {1U, 2U}) {
      const auto plan =
          detail::make_axis_plan(matrix, axes, detail::packed(detail::select_axes(matrix, ~axes)));
      if (reduction::has_short_axes(plan)) {
        const detail::GridShape grid =
            Short::grid_on(gpu.machine, plan,
                           reduction::ShortAxes<Op, Convert>{{}, {}, nullptr, {}, plan}.used_pack_width());
        ASSERT_TRUE(kokkos_accepts(gpu, {grid.tiles, grid.team_size, Short::scratch_bytes(grid)},
                                   Short::resident_teams));
      } else {
        const reduction::LongAxes<Op, Convert> work{{}, nullptr, {}, plan, {{}, plan.reduced}};
        ASSERT_TRUE(kokkos_accepts<State>(gpu, work.grid(gpu.machine)));
      }
    }
  });
}

TEST(DeviceLimits, HoldEveryNamedReduction) {
  check_reductions<detail::reduction::Any<char>>();
  check_reductions<detail::reduction::Sum<double>>();
  check_reductions<detail::reduction::Norm2<double>>();
  check_reductions<detail::reduction::Moments<double>>();
}

TEST(DeviceLimits, HoldAFunctorsLargestValue) {
  using Value = std::array<char, detail::max_value_bytes>;
  for_each_gpu_and_matrix([](const Gpu& gpu, const Shape& box) {
    const auto schedule = detail::reduction::box_schedule(detail::fitted_for<Value>(gpu.machine),
                                                          sizeof(Value), 2, box.extent[0], box.extent[1]);
    ASSERT_TRUE(kokkos_accepts<Value>(gpu, schedule.grid));
  });
}

TEST(DeviceLimits, AreFilledEvenlyByALongRange) {
  for (const Gpu& gpu : gpus) {
    for (const std::int64_t length : {1'000'000, 1 << 22, 5'000'000, 1 << 28}) {
      const auto schedule = detail::reduction::box_schedule(gpu.machine, sizeof(double), 1, 1, length);
      const int multiprocessors = gpu.machine.multiprocessors;
      const std::int64_t teams_on_one = detail::divide_up(schedule.grid.parts, multiprocessors);
      EXPECT_GE(schedule.grid.parts * schedule.share, length) << gpu.name;
      // The busiest multiprocessor has no more than a warp for each team beyond its due.
      EXPECT_LE(teams_on_one * (schedule.share - 32), length / multiprocessors) << gpu.name << ", " << length;
    }
  }
}

TEST(DeviceLimits, HoldExactSums) {
  namespace exact = detail::exact;
  using Sum = exact::NumberSum<double>;
  using Dot = exact::ProductSum<double>;
  for_each_gpu_and_matrix([](const Gpu& gpu, const Shape& matrix) {
    const std::int64_t size = detail::element_count(matrix);
    ASSERT_TRUE(kokkos_accepts(gpu, exact::plan_launch<Sum>(gpu.machine, size), exact::resident_teams<Sum>));
    ASSERT_TRUE(kokkos_accepts(gpu, exact::plan_launch<Dot>(gpu.machine, size), exact::resident_teams<Dot>));
  });
}

TEST(DeviceLimits, ThatNoTeamFitsAreNamed) {
  const detail::Machine tiny{.scratch_per_team = 100};
  EXPECT_THAT(
      [&] {
        detail::launch_teams("mine", DefaultExec(), tiny, {1, 1, 4096}, detail::EmptyKernel<DefaultExec>{});
      },
      throws<std::runtime_error>("\"mine\"", "4.00 KiB", "cannot hold"));
}

}  // namespace
}  // namespace stiva::test
