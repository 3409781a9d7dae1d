// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include <stiva/detail/launch/grid.hpp>
#include <stiva/detail/reduce/schedule.hpp>

// The launches of a reduction along axes, of a View or of a functor. Long axes on a GPU take run_grid.

namespace stiva::detail::reduction {

template <class State>
inline constexpr int outputs_per_thread = sizeof(State) <= 24   ? 4
                                          : sizeof(State) <= 64 ? 2
                                                                : 1;

/// Along short axes one output has too few loads to keep in flight, so a thread takes several outputs. Its
/// Work has State, start, join and finish as in grid.hpp, and
///
///   accumulate_each(states, outputs, count, lane, lanes)   adds this lane's items of the first `count`
///   outputs
///
/// The others repeat an output of the tile, and their states are dropped.
template <class Exec, class Work>
struct ShortAxesKernel {
  using State = typename Work::State;
  static constexpr int width = outputs_per_thread<State>;
  static constexpr bool runs_functor = RunsFunctor<Work>;
  static constexpr int resident_teams = runs_functor ? 1 : 4;

  GridShape grid;
  Work work;

  static GridShape grid_on(const Machine& machine, const AxisPlan& plan, int pack_width) {
    const auto grid_with = [&](int threads) {
      Machine trial = machine;
      trial.team_size = threads;
      return wide_grid(trial, plan, width, pack_width);
    };
    const auto bytes_for = [&](int threads) { return scratch_bytes(grid_with(threads)); };
    return grid_with(machine.fitted(bytes_for, resident_teams).team_size);
  }
  static std::size_t scratch_bytes(const GridShape& shape) {
    return team_array_bytes<State>(shape.lanes == 1 ? 0 : shape.lanes * pitch_of(shape));
  }
  /// Each lane's row of the team array starts in other banks.
  KOKKOS_FORCEINLINE_FUNCTION static int pitch_of(const GridShape& shape) {
    const int padding = static_cast<int>(128 / sizeof(State)) / shape.lanes;
    return shape.columns * width + (padding > 1 ? padding : 1);
  }

  KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& team) const {
    const ThreadPosition position = ThreadPosition::of(team.team_rank(), grid);
    const int tile_length = grid.columns * width, pitch = pitch_of(grid);
    const std::int64_t tile_start = std::int64_t{team.league_rank()} * tile_length;
    const std::int64_t left = grid.outputs - tile_start;
    const int count = left < tile_length ? static_cast<int>(left) : tile_length;

    State states[width];
    std::int64_t outputs[width];
    int own_count = 0;
    for (int k = 0; k < width; ++k) {
      states[k] = work.start();
      const int place = position.column + k * grid.columns;
      outputs[k] = place < count ? tile_start + place : tile_start;
      own_count += place < count ? 1 : 0;
    }
    work.accumulate_each(states, outputs, own_count, position.lane, grid.lanes);

    if (grid.lanes == 1) {
      for (int k = 0; k < width; ++k) {
        const int place = position.column + k * grid.columns;
        if (place < count) work.finish(tile_start + place, states[k]);
      }
      return;
    }
    State* const cells = team_array<State>(team, grid.lanes * pitch);
    for (int k = 0; k < width; ++k)
      cells[position.lane * pitch + position.column + k * grid.columns] = states[k];
    team.team_barrier();
    for (int place = team.team_rank(); place < count; place += grid.team_size) {
      State state = cells[place];
      for (int lane = 1; lane < grid.lanes; ++lane) work.join(state, cells[lane * pitch + place]);
      work.finish(tile_start + place, state);
    }
  }
};

template <class Exec, class Work>
void run_short_axes(const std::string& label, const Launcher<Exec>& launcher, const AxisPlan& plan,
                    int pack_width, const Work& work) {
  using Kernel = ShortAxesKernel<Exec, Work>;
  const GridShape grid = Kernel::grid_on(launcher.machine, plan, pack_width);
  launch_teams<Kernel::resident_teams>(label, launcher.exec, launcher.machine,
                                       {grid.tiles, grid.team_size, Kernel::scratch_bytes(grid)},
                                       Kernel{grid, work});
}

/// The outputs of one task on a CPU, and the items of each that it reduces.
template <class State>
struct HostTile {
  std::int64_t first_output, end_output;
  std::int64_t first_item, end_item;
  State* partials;  ///< for the state of each output; null if the task has all its items, and finishes it
};

/// The Work has State, join and finish as in grid.hpp, and reduce(tile).
template <class Exec, class Work>
void run_axes_on_host(const char* label, const Exec& exec, const HostSchedule& schedule, std::int64_t outputs,
                      const Work& work) {
  using State = typename Work::State;
  Workspace<Exec> workspace(exec);
  State* partials = nullptr;
  if (schedule.parts > 1)
    partials = static_cast<State*>(workspace.device(schedule.parts * outputs * sizeof(State)));
  const auto tile_of = [&](std::int64_t task) {
    const std::int64_t part = task / schedule.tiles, first = task % schedule.tiles * schedule.tile_length;
    return HostTile<State>{first, std::min(first + schedule.tile_length, outputs),
                           part * schedule.part_length,
                           std::min((part + 1) * schedule.part_length, schedule.walk.plan.size),
                           partials == nullptr ? nullptr : partials + part * outputs};
  };
  const auto reduce_tile = [&](std::int64_t task) { work.reduce(tile_of(task)); };
  run_tasks(label, exec, schedule.tiles * schedule.parts, TaskRef::to(reduce_tile));
  if (schedule.parts == 1) return;

  const auto join_tile = [&](std::int64_t task) {
    const HostTile<State> tile = tile_of(task);
    for (std::int64_t part = 1; part < schedule.parts; ++part) {
      for (std::int64_t i = tile.first_output; i < tile.end_output; ++i)
        work.join(partials[i], partials[part * outputs + i]);
    }
    for (std::int64_t i = tile.first_output; i < tile.end_output; ++i) work.finish(i, partials[i]);
  };
  run_tasks(label, exec, schedule.tiles, TaskRef::to(join_tile));
}

}  // namespace stiva::detail::reduction
