// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include <stiva/detail/launch/mailbox.hpp>
#include <stiva/detail/launch/teams.hpp>
#include <stiva/detail/layout/plan.hpp>

// A whole reduction in one launch. Each team joins its threads' states and writes a partial result; the last
// team to finish joins those in a fixed order. run_grid does all of that for a `Work`, which has:
//
//   State, has_one_output, start(), join(state, other)
//   accumulate(output, first, step)     the state of items first, first + step, ... of that output
//   finish(output, state)               called once for each output
//
// Where a few teams make one number for the host, run_grid_to_host is faster: the host joins them.

namespace stiva::detail {

/// A team works on a tile of `columns` outputs, with `lanes` threads for each; `parts` teams share a tile.
struct GridShape {
  std::int64_t outputs = 1;
  int team_size = 1;
  int tiles = 1;
  int parts = 1;
  int columns = 1;
  int lanes = 1;
  bool lanes_are_adjacent = true;  ///< neighbouring threads share an output, rather than a lane
};

/// A grid for one output of `items` cheap items, each about 64 bytes of loads.
STIVA_API GridShape grid_for(const Machine& machine, std::int64_t items);

/// The machine with teams small enough to hold a State for each thread.
template <class State>
Machine fitted_for(const Machine& machine) {
  return machine.fitted(team_array_bytes<Cell<State>>);
}

/// A thread's lane and column in its team's tile.
struct ThreadPosition {
  int lane;  ///< `lanes` or more in a thread that is left over
  int column;
  int pitch;  ///< in threads, from one lane to the next

  KOKKOS_FORCEINLINE_FUNCTION static ThreadPosition of(int thread, const GridShape& grid) {
    if (grid.lanes_are_adjacent) return {thread % grid.lanes, thread / grid.lanes, 1};
    return {thread / grid.columns, thread % grid.columns, grid.columns};
  }
};

/// True if the host can join this Work's partial results.
template <class Work>
concept JoinsOnHost = Work::joins_on_host;

template <class Exec, class Work>
struct GridKernel {
  using State = typename Work::State;
  static constexpr bool runs_functor = RunsFunctor<Work>;

  GridShape grid;
  Work work;
  unsigned* counters = nullptr;  ///< one per tile
  State* partials = nullptr;     ///< [part][output]
  Mailbox<State> to_host = {};   ///< one per part, instead of the two above

  KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& team) const {
    constexpr bool one = Work::has_one_output;
    const ThreadPosition position =
        one ? ThreadPosition{team.team_rank(), 0, 1} : ThreadPosition::of(team.team_rank(), grid);
    const int tile = one ? 0 : team.league_rank() % grid.tiles;
    const int part = one ? team.league_rank() : team.league_rank() / grid.tiles;
    const std::int64_t outputs = one ? 1 : grid.outputs;
    const std::int64_t output = std::int64_t{tile} * grid.columns + position.column;
    const bool has_work = one || (output < outputs && position.lane < grid.lanes);
    const bool leads = has_work && position.lane == 0;
    Cell<State>* const cell = team_array<Cell<State>>(team, grid.team_size) + team.team_rank();

    State state = has_work
                      ? work.accumulate(output, part * grid.lanes + position.lane, grid.parts * grid.lanes)
                      : work.start();
    int lanes = grid.lanes;
    for (bool is_whole = grid.parts == 1;; is_whole = true) {
      join_lanes(team, work, state, cell, position.pitch, position.lane, lanes);
      if (is_whole) break;
      if constexpr (JoinsOnHost<Work>) {
        if (to_host) {
          if (leads) to_host[part].post(state);
          return;
        }
      }
      if (leads) partials[part * outputs + output] = state;
      if (!is_last_team(team, counters + tile, grid.parts)) return;
      state = has_work ? join_partials(partials + output, outputs, position.lane) : work.start();
      // Each level of joins of a large state takes microseconds, also for lanes that found no partial result.
      if constexpr (sizeof(State) > 16 && !JoinsOnHost<Work>) lanes = Kokkos::min(lanes, grid.parts);
    }
    if (leads) work.finish(output, state);
  }

  KOKKOS_FORCEINLINE_FUNCTION State join_partials(const State* first, std::int64_t pitch, int lane) const {
    State state = work.start();
    if constexpr (sizeof(State) > 16) {
      for (int part = lane; part < grid.parts; part += grid.lanes) work.join(state, first[part * pitch]);
    } else {
      // Several loads at a time: the whole device waits for this team.
      constexpr int in_flight = 4;
      for (int part = lane; part < grid.parts; part += in_flight * grid.lanes) {
        State loaded[in_flight];
        for (int k = 0; k < in_flight; ++k) {
          const int mine = part + k * grid.lanes;
          loaded[k] = mine < grid.parts ? first[mine * pitch] : work.start();
        }
        for (int k = 0; k < in_flight; ++k) work.join(state, loaded[k]);
      }
    }
    return state;
  }

  /// Joins one state from each part on one thread, in the order of join_lanes.
  KOKKOS_FUNCTION State join_parts(State* states) const {
    for (JoinLevel<> level{grid.lanes}; level.lanes > 1; level = {level.kept()}) {
      for (int lane = 0; lane < level.kept() && lane < grid.parts; ++lane) {
        level.gather(lane, [&](int distance) {
          if (lane + distance < grid.parts) work.join(states[lane], states[lane + distance]);
        });
      }
    }
    return states[0];
  }
};

/// Launches the kernel. The caller builds that, so that a user's functor is not copied once more.
template <class Exec, class Work>
void run_grid(const std::string& label, Launcher<Exec>& launcher, GridKernel<Exec, Work>& kernel) {
  using State = typename Work::State;
  const GridShape& grid = kernel.grid;
  if (grid.parts > 1 && !kernel.to_host) {
    kernel.counters = static_cast<unsigned*>(launcher.workspace.zeroed(grid.tiles * sizeof(unsigned)));
    kernel.partials =
        static_cast<State*>(launcher.workspace.device(grid.parts * grid.outputs * sizeof(State)));
  }
  launch_teams(label, launcher.exec, launcher.machine,
               {grid.tiles * grid.parts, grid.team_size, team_array_bytes<Cell<State>>(grid.team_size)},
               kernel);
}

/// Beyond this, the teams' writes to the host take longer than a join on the device.
inline constexpr int max_parts_for_the_host = 128;

inline bool host_can_join(const Machine& machine, const GridShape& grid) {
  return machine.can_poll && grid.parts > 1 && grid.parts <= std::min(grid.lanes, max_parts_for_the_host);
}

/// Waits, and returns the state that run_grid would have passed to `finish`, bit for bit.
template <class Exec, JoinsOnHost Work>
typename Work::State run_grid_to_host(const std::string& label, const char* wait_label,
                                      Launcher<Exec>& launcher, GridKernel<Exec, Work>& kernel) {
  using State = typename Work::State;
  const GridShape& grid = kernel.grid;
  const Work& work = kernel.work;
  const Mailbox<State> mailboxes = kernel.to_host = Mailbox<State>(launcher, grid.parts);
  run_grid(label, launcher, kernel);
  mailboxes.wait_for_row(launcher, wait_label, grid.parts);

  State states[max_parts_for_the_host] = {};
  for (int part = 0; part < grid.parts; ++part) {
    states[part] = work.start();
    work.join(states[part], mailboxes[part].read());
  }
  return kernel.join_parts(states);
}

}  // namespace stiva::detail
