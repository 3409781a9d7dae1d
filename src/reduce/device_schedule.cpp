// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <bit>
#include <cstdint>

#include <stiva/detail/launch/grid.hpp>
#include <stiva/detail/reduce/box_schedule.hpp>
#include <stiva/detail/reduce/schedule.hpp>

namespace stiva::detail::reduction {
namespace {

/// Whether neighbouring threads should read one output's elements, rather than one element of several
/// outputs.
bool reads_along(const AxisPlan& plan) {
  return !outputs_are_closer(plan) && (plan.reduced.rank == 1 || plan.reduced.extent[0].length() >= 16);
}

}  // namespace

GridShape long_axes_grid(const Machine& machine, const AxisPlan& plan, std::int64_t items, int max_waves) {
  const std::int64_t team_size = machine.team_size;
  const std::int64_t outputs = plan.kept.size;
  const std::int64_t teams_wanted = 4 * machine.teams_per_wave();
  constexpr std::int64_t min_rounds = 4;

  GridShape grid{.outputs = outputs, .team_size = machine.team_size, .lanes_are_adjacent = reads_along(plan)};
  if (grid.lanes_are_adjacent) {
    const auto lanes = std::bit_floor(static_cast<std::uint64_t>(divide_up(items, min_rounds)));
    grid.lanes = static_cast<int>(std::min<std::int64_t>(std::max<std::uint64_t>(lanes, 16), team_size));
    grid.columns = machine.team_size / grid.lanes;
  } else {
    // Narrow tiles leave each output more lanes, and so fewer teams to join.
    const std::int64_t narrow = std::min<std::int64_t>(outputs <= 256 ? 16 : 64, team_size);
    const std::int64_t widest = outputs >= teams_wanted * team_size ? team_size : narrow;
    // A few outputs are shared out evenly; many keep each tile's loads aligned.
    grid.columns =
        static_cast<int>(outputs < 8 * widest ? divide_up(outputs, divide_up(outputs, widest)) : widest);
    grid.lanes = machine.team_size / grid.columns;
  }
  grid.tiles = static_cast<int>(divide_up(outputs, grid.columns));
  // Later waves even out the load, if each team still has a fair amount to do.
  const std::int64_t rounds = grid.tiles * divide_up(items, grid.lanes);
  const std::int64_t teams = std::clamp<std::int64_t>(rounds / (8 * machine.teams_per_wave()), 1, max_waves) *
                             machine.teams_per_wave();
  grid.parts = static_cast<int>(
      std::max<std::int64_t>(std::min(teams / grid.tiles, items / (grid.lanes * min_rounds)), 1));
  return grid;
}

bool has_short_axes(const AxisPlan& plan) { return plan.reduced.size < 256; }

GridShape short_axes_grid(const Machine& machine, const AxisPlan& plan, int outputs_per_thread,
                          int pack_width) {
  // These teams are short-lived, and a small one spends less of its life at the barrier.
  const int team_size = std::min(machine.team_size, 128);
  const auto length = static_cast<int>(std::max<std::int64_t>(plan.reduced.size, 1));
  GridShape grid{.outputs = plan.kept.size, .lanes_are_adjacent = reads_along(plan)};
  const auto tiles_with = [&](int lanes) {
    return divide_up(grid.outputs, team_size / lanes * outputs_per_thread);
  };
  if (pack_width != 0) {
    const int pairs = std::max(length / (2 * pack_width), 1);
    grid.lanes_are_adjacent = true;
    grid.lanes = static_cast<int>(divide_up(pairs, divide_up(pairs, std::min(team_size, 8))));
  } else if (grid.lanes_are_adjacent) {
    // One lane loads a very short output whole. Otherwise more lanes with two elements each touch fewer
    // lines.
    grid.lanes =
        length <= 4 ? 1
                    : static_cast<int>(divide_up(length, 2 * divide_up(length, 2 * std::min(team_size, 16))));
  } else {
    const int max_lanes = std::min({team_size, length / 4, 8});
    while (2 * grid.lanes <= max_lanes && tiles_with(grid.lanes) < machine.teams_per_wave()) grid.lanes *= 2;
  }
  grid.columns = team_size / grid.lanes;
  grid.team_size = grid.columns * grid.lanes;
  grid.tiles = static_cast<int>(tiles_with(grid.lanes));
  return grid;
}

bool suits_short_functor_axes(const Machine& machine, const AxisPlan& plan) {
  return has_short_axes(plan) &&
         (plan.reduced.size < 16 || plan.kept.size >= machine.teams_per_wave() * machine.team_size / 4);
}

GridShape functor_grid(const Machine& machine, const AxisPlan& plan) {
  const std::int64_t threads = std::int64_t{machine.teams_per_wave()} * machine.team_size;
  const std::int64_t item_length =
      std::clamp<std::int64_t>(plan.kept.size * plan.reduced.size / (4 * threads), 1, 8);
  return long_axes_grid(machine, plan, divide_up(plan.reduced.size, item_length));
}

BoxSchedule box_schedule(const Machine& machine, std::size_t value_bytes, int rank, std::int64_t plane,
                         std::int64_t planes) {
  BoxSchedule schedule;
  // One thread, because Kokkos joins nothing over an empty range.
  if (plane == 0 || planes == 0) return schedule;

  // A functor may take long over one index, so all threads that fit have one before any has two. Further
  // waves even out the load, if each team still has enough to do to outweigh joining its values.
  const std::int64_t rounds_in_later_waves = 32 * divide_up(static_cast<std::int64_t>(value_bytes), 32);
  constexpr std::int64_t max_waves = 4;
  const auto fit_in_scratch = static_cast<std::int64_t>(machine.scratch_per_multiprocessor /
                                                        ((value_bytes + 16) * machine.team_size));
  const std::int64_t wave =
      std::clamp<std::int64_t>(fit_in_scratch * machine.multiprocessors, 1, machine.teams_per_wave());
  const std::int64_t rounds = divide_up(plane * planes, machine.team_size);
  std::int64_t teams = std::clamp(rounds / (rounds_in_later_waves * wave), std::int64_t{1}, max_waves) * wave;

  if (rank == 1) {
    // Shares of whole warps load the multiprocessors evenly. Whole rounds spare a large value some joins.
    const std::int64_t step = value_bytes <= 64 ? 32 : machine.team_size;
    schedule.share =
        std::max<std::int64_t>(divide_up(plane * planes, teams * step) * step, machine.team_size);
    teams = divide_up(plane * planes, schedule.share);
  } else {
    schedule.depth =
        divide_up(planes, std::clamp<std::int64_t>(teams * machine.team_size / plane, 1, planes));
    std::int64_t slabs = divide_up(planes, schedule.depth);
    if (plane >= machine.team_size) {
      // A thread's planes are neighbours, which a stencil finds in cache.
      schedule.slab_step = schedule.depth;
      schedule.full_slabs = slabs - 1;
      schedule.last_depth = planes - (slabs - 1) * schedule.depth;
    } else {
      // Neighbouring threads must take neighbouring planes; whole teams of them keep the loads aligned.
      slabs = std::min(divide_up(slabs, machine.team_size) * machine.team_size, planes);
      schedule.depth = divide_up(planes, slabs);
      schedule.plane_step = slabs;
      schedule.full_slabs = planes - (schedule.depth - 1) * slabs;
      schedule.last_depth = schedule.depth - 1;
    }
    schedule.items = slabs * plane;
    teams = std::min(divide_up(schedule.items, machine.team_size), 2 * wave * max_waves);
  }
  schedule.grid = {
      .team_size = machine.team_size, .parts = static_cast<int>(teams), .lanes = machine.team_size};
  schedule.team_bits = std::countr_zero(static_cast<unsigned>(machine.team_size));
  return schedule;
}

}  // namespace stiva::detail::reduction
