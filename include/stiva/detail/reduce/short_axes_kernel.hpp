// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <stiva/detail/launch/grid.hpp>
#include <stiva/detail/reduce/schedule.hpp>

// A reduction along short axes on a GPU, of a View or of a functor. Long axes take run_grid.

namespace stiva::detail::reduction {

template <class State>
inline constexpr int outputs_per_thread = sizeof(State) <= 24   ? 4
                                          : sizeof(State) <= 64 ? 2
                                                                : 1;

/// Along short axes one output has too few loads to keep in flight, so a thread takes several outputs. Its
/// Work has State, start, join and finish as in grid.hpp, and
///
///   accumulate_each(states, outputs, count, lane, lanes)
///
/// which adds this lane's items of the first `count` outputs. The rest repeat an output of the tile, and
/// their states are dropped.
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
      return short_axes_grid(trial, plan, width, pack_width);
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

}  // namespace stiva::detail::reduction
