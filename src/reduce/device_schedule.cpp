// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>

#include <stiva/detail/launch/grid.hpp>
#include <stiva/detail/reduce/box.hpp>
#include <stiva/detail/reduce/schedule.hpp>

#include "reduce/strides.hpp"

namespace stiva::detail {
namespace {

/// Enough teams to fill the device once.
std::int64_t one_wave(const Machine& machine) { return std::max(machine.threads / machine.team_size, 1); }

}  // namespace

bool is_new_stream(std::uint64_t id) {
  constexpr std::size_t slots = 61;
  thread_local std::optional<std::uint64_t> seen[slots];
  return std::exchange(seen[id % slots], id) != id;
}

GridShape grid_for(const Machine& machine, std::int64_t items) {
  // A few more rounds in one team take less time than joining several teams does.
  constexpr std::int64_t rounds_in_one_team = 4;
  // Several waves let the device even out its load, if each team still has a fair amount to do.
  constexpr std::int64_t rounds_in_later_waves = 8;
  constexpr std::int64_t max_waves = 4;

  const std::int64_t rounds = divide_up(items, machine.team_size);
  const std::int64_t wave = one_wave(machine);
  const std::int64_t teams =
      rounds <= rounds_in_one_team
          ? 1
          : std::min(rounds, std::clamp(rounds / rounds_in_later_waves, wave, wave * max_waves));
  return {.team_size = machine.team_size, .parts = static_cast<int>(teams), .lanes = machine.team_size};
}

namespace reduction {
namespace {

/// The dimension that leaves the smallest share of the elements outside whole batches. An outer one is
/// better, as it cuts no run of neighbours short.
int slot_dimension(const Plan& plan, std::int64_t slots, std::int64_t pack_width) {
  int best = 0;
  double least_left_over = 2;
  for (int d = plan.rank - 1; d >= 0; --d) {
    const std::int64_t length = plan.extent[d].length();
    const double left_over =
        static_cast<double>(length % (d == 0 ? slots * pack_width : slots)) / static_cast<double>(length);
    if (left_over + 1.0 / 64 < least_left_over) {
      best = d;
      least_left_over = left_over;
    }
  }
  return best;
}

void resize(Plan& plan, int d, std::int64_t length) {
  plan.size = plan.size / plan.extent[d].length() * length;
  plan.extent[d] = Extent(length);
}

/// Whether neighbouring threads should read one output's elements, rather than one element of several
/// outputs.
bool reads_along(const AxisPlan& plan) {
  return !outputs_are_closer(plan) && (plan.reduced.rank == 1 || plan.reduced.extent[0].length() >= 16);
}

}  // namespace

BatchPlan make_batch_plan(const Plan& plan, const Loads& loads) {
  BatchPlan batches;
  batches.items = plan;
  batches.rest = plan;
  if (plan.size == 0) return batches;

  const auto is_multiple = [&](const Offsets& stride, std::int64_t of) {
    return stride.x % of == 0 && (!loads.has_second_view || stride.y % of == 0);
  };
  const Offsets first = plan.stride[0];
  batches.is_packed = loads.pack_width > 1 && first.x == 1 && (!loads.has_second_view || first.y == 1) &&
                      (plan.rank == 1 || plan.extent[0].length() % loads.pack_width == 0);
  batches.keeps_alignment = std::all_of(plan.stride + 1, plan.stride + plan.rank, [&](const Offsets& stride) {
    return is_multiple(stride, loads.pack_width);
  });
  batches.y_in_pack = first.y;
  const std::int64_t width = batches.is_packed ? loads.pack_width : 1;
  const std::int64_t slots = batches.is_packed ? loads.packs : loads.singles;

  // Dimension d is cut into one slab a slot, and what is left over. The items are the first slab.
  const int d = slot_dimension(plan, slots, width);
  const std::int64_t length = plan.extent[d].length();
  const std::int64_t unit = d == 0 ? width : 1;
  const std::int64_t slab = length / (slots * unit) * unit;
  batches.slot = Offsets{}.plus(slab, plan.stride[d]);
  batches.rest_origin = Offsets{}.plus(slots, batches.slot);
  resize(batches.rest, d, length - slots * slab);
  resize(batches.items, d, slab);
  if (slab > 0) resize(batches.items, 0, batches.items.extent[0].length() / width);
  batches.items.stride[0] = Offsets{}.plus(width, first);
  return batches;
}

GridShape deep_grid(const Machine& machine, const AxisPlan& plan, const BatchPlan& batches) {
  const std::int64_t team_size = machine.team_size;
  const std::int64_t outputs = plan.kept.size;
  const std::int64_t items = std::max<std::int64_t>(batches.items.size + batches.rest.size, 1);
  const std::int64_t teams_wanted = 4 * one_wave(machine);
  constexpr std::int64_t min_rounds = 4;

  GridShape grid{.outputs = outputs, .team_size = machine.team_size, .lanes_are_adjacent = reads_along(plan)};
  if (grid.lanes_are_adjacent) {
    const auto lanes = std::bit_floor(static_cast<std::uint64_t>(divide_up(items, min_rounds)));
    grid.lanes = static_cast<int>(std::min<std::int64_t>(std::max<std::uint64_t>(lanes, 16), team_size));
    grid.columns = machine.team_size / grid.lanes;
  } else {
    const std::int64_t widest =
        outputs >= teams_wanted * team_size ? team_size : std::min<std::int64_t>(64, team_size);
    // A few outputs are shared out evenly; many keep each tile's loads aligned.
    grid.columns =
        static_cast<int>(outputs < 8 * widest ? divide_up(outputs, divide_up(outputs, widest)) : widest);
    grid.lanes = machine.team_size / grid.columns;
  }
  grid.tiles = static_cast<int>(divide_up(outputs, grid.columns));
  grid.parts = static_cast<int>(
      std::max<std::int64_t>(std::min(teams_wanted / grid.tiles, items / (grid.lanes * min_rounds)), 1));
  return grid;
}

bool has_short_outputs(const AxisPlan& plan) { return plan.reduced.size < 256; }

GridShape wide_grid(const Machine& machine, const AxisPlan& plan, int outputs_per_thread) {
  // These teams are short-lived, and a small one spends less of its life at the barrier.
  const int team_size = std::min(machine.team_size, 128);
  const auto length = static_cast<int>(std::max<std::int64_t>(plan.reduced.size, 1));
  GridShape grid{.outputs = plan.kept.size, .lanes_are_adjacent = reads_along(plan)};
  const auto tiles_with = [&](int lanes) {
    return divide_up(grid.outputs, team_size / lanes * outputs_per_thread);
  };
  if (grid.lanes_are_adjacent) {
    // One lane loads a very short output whole. Otherwise more lanes with two elements each touch fewer
    // lines.
    grid.lanes =
        length <= 4 ? 1
                    : static_cast<int>(divide_up(length, 2 * divide_up(length, 2 * std::min(team_size, 16))));
  } else {
    const int max_lanes = std::min({team_size, length / 4, 8});
    while (2 * grid.lanes <= max_lanes && tiles_with(grid.lanes) < one_wave(machine)) grid.lanes *= 2;
  }
  grid.columns = team_size / grid.lanes;
  grid.team_size = grid.columns * grid.lanes;
  grid.tiles = static_cast<int>(tiles_with(grid.lanes));
  return grid;
}

BoxSchedule box_schedule(const Machine& machine, std::int64_t plane, std::int64_t planes) {
  // A functor may take long over one index, so half of the threads that fit have one before any has two.
  constexpr std::int64_t rounds_in_later_waves = 32;
  constexpr std::int64_t max_waves = 8;
  const std::int64_t wave = std::max<std::int64_t>(one_wave(machine) / 2, 1);
  const std::int64_t rounds = divide_up(plane * planes, machine.team_size);
  const std::int64_t threads =
      std::clamp(rounds / rounds_in_later_waves, wave, wave * max_waves) * machine.team_size;

  BoxSchedule schedule;
  if (rounds > 0) {
    schedule.depth = divide_up(planes, std::clamp<std::int64_t>(threads / plane, 1, planes));
    std::int64_t segments = divide_up(planes, schedule.depth);
    if (plane >= machine.team_size) {
      // A thread's planes are neighbours, which a stencil finds in cache.
      schedule.segment_step = schedule.depth;
      schedule.full_segments = segments - 1;
      schedule.last_depth = planes - (segments - 1) * schedule.depth;
    } else {
      // Neighbouring threads must take neighbouring planes; whole teams of them keep the loads aligned.
      segments = std::min(divide_up(segments, machine.team_size) * machine.team_size, planes);
      schedule.depth = divide_up(planes, segments);
      schedule.plane_step = segments;
      schedule.full_segments = planes - (schedule.depth - 1) * segments;
      schedule.last_depth = schedule.depth - 1;
    }
    schedule.items = segments * plane;
  }
  const std::int64_t teams =
      std::clamp<std::int64_t>(divide_up(schedule.items, machine.team_size), 1, 2 * wave * max_waves);
  schedule.grid = {
      .team_size = machine.team_size, .parts = static_cast<int>(teams), .lanes = machine.team_size};
  return schedule;
}

}  // namespace reduction
}  // namespace stiva::detail
