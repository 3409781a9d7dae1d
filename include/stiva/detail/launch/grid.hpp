// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/mailbox.hpp>
#include <stiva/detail/layout/plan.hpp>
#include <stiva/detail/runtime/instance.hpp>
#include <stiva/detail/runtime/workspace.hpp>
#include <stiva/detail/support/settings.hpp>

// A whole reduction in one launch. Each team joins its threads' states and writes a partial result; the last
// team to finish joins those in a fixed order. run_grid does all of that for a `Work`, which has:
//
//   State, has_one_output, start(), join(state, other)
//   accumulate(output, first, step)     the state of items first, first + step, ... of that output
//   finish(output, state)               called once for each output
//
// Where a few teams make one number for the host, run_grid_to_host is sooner done: the host joins them.
//
// A kernel with another way to join can use the pieces: launch_teams, join_lanes and is_last_team.

namespace stiva::detail {

template <class Exec>
inline constexpr bool runs_on_host = Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

template <class Exec>
bool uses_grid() {
  const ReduceStrategy strategy = settings().reduce;
  return strategy == ReduceStrategy::Auto ? runs_on_host<Exec> || can_poll<Exec>
                                          : strategy == ReduceStrategy::Grid;
}

inline constexpr int device_team_size = 256;

/// What a grid is sized for.
struct Machine {
  int threads;    ///< how many can be resident at once
  int team_size;  ///< a power of two
};

template <class Exec>
Machine machine_of(const Exec& exec) {
  return {exec.concurrency(), runs_on_host<Exec> ? 1 : device_team_size};
}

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

template <class Exec>
using TeamMember = typename Kokkos::TeamPolicy<Exec>::member_type;

/// False if this thread has lately asked about this stream.
STIVA_API bool is_new_stream(std::uint64_t id);

template <class Exec>
struct EmptyKernel {
  KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& /*team*/) const {}
};

/// Until an instance has some level-1 scratch, Kokkos allocates 0 bytes of it at every launch of teams.
template <class Exec>
void prepare_for_teams(const Exec& exec) {
  if (!is_new_stream(StreamOf<Exec>(exec).id()) || is_capturing(exec)) return;
  Kokkos::TeamPolicy<Exec> policy(exec, 1, 1);
  policy.set_scratch_size(1, Kokkos::PerTeam(1));
  Kokkos::parallel_for("stiva::prepare_for_teams", policy, EmptyKernel<Exec>{});
}

/// Runs `kernel(team)`; each team has `scratch_bytes` for team_array. Naming how many teams must be resident
/// together tells the compiler how many registers it may spend.
template <unsigned ResidentTeams = 0, class Exec, class Kernel>
void launch_teams(const std::string& label, const Exec& exec, int teams, int team_size,
                  std::size_t scratch_bytes, const Kernel& kernel) {
  // Without the hint, Kokkos may pass a kernel of 512 bytes through constant memory, which waits.
  using Policy = Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<device_team_size, ResidentTeams>,
                                    Kokkos::Experimental::WorkItemProperty::HintLightWeight_t>;
  if constexpr (!runs_on_host<Exec>) prepare_for_teams(exec);
  Policy policy(exec, teams, team_size);
  policy.set_scratch_size(0, Kokkos::PerTeam(scratch_bytes));
  Kokkos::parallel_for(label, policy, kernel);
}

template <class T>
constexpr std::size_t team_array_bytes(int count) {
  return count * sizeof(T) + alignof(T);
}

template <class T, class Team>
KOKKOS_FORCEINLINE_FUNCTION T* team_array(const Team& team, int count) {
  return static_cast<T*>(team.team_shmem().get_shmem_aligned(count * sizeof(T), alignof(T)));
}

inline constexpr int join_radix = 8;

/// Joins the states of `lanes` threads into that of lane 0, in a fixed order. Every thread of the team calls
/// it. `cell` is this thread's place in a team array, and the next lane's is `pitch` further on.
template <class Team, class Work, class State>
KOKKOS_FORCEINLINE_FUNCTION void join_lanes(const Team& team, const Work& work, State& state, State* cell,
                                            int pitch, int lane, int lanes) {
  constexpr int radix = join_radix;
  for (int left = lanes; left > 1;) {
    const int next = (left + radix - 1) / radix;
    if (lane >= next && lane < left) *cell = state;
    team.team_barrier();
    if (lane < next) {
      for (int k = 1; k < radix; ++k) {
        if (lane + k * next < left) work.join(state, cell[k * next * pitch]);
      }
    }
    left = next;
  }
}

/// True, for all its threads, in the last of `teams` to get here; that team sees what all of them wrote.
/// `counter` is 0 before and after.
template <class Team>
KOKKOS_FORCEINLINE_FUNCTION bool is_last_team(const Team& team, unsigned* counter, int teams) {
  int is_last = 0;
  team.team_barrier();
  if (team.team_rank() == 0) {
    Kokkos::store_fence();
    is_last = Kokkos::atomic_fetch_add(counter, 1U) == static_cast<unsigned>(teams - 1);
    if (is_last) {
      Kokkos::load_fence();
      *counter = 0;
    }
  }
  team.team_broadcast(is_last, 0);
  return is_last != 0;
}

/// Where a thread stands in its team's tile.
struct ThreadPosition {
  int lane;  ///< `lanes` or more in a thread that is left over
  int column;
  int pitch;  ///< in threads, from one lane to the next

  KOKKOS_FORCEINLINE_FUNCTION static ThreadPosition of(int thread, const GridShape& grid) {
    if (grid.lanes_are_adjacent) return {thread % grid.lanes, thread / grid.lanes, 1};
    return {thread / grid.columns, thread % grid.columns, grid.columns};
  }
};

/// A Work says so if its join is plain arithmetic, and whether the host may read what else it wrote.
template <class Work>
concept JoinsOnHost = Work::joins_on_host;

template <class Exec, class Work>
struct GridKernel {
  using State = typename Work::State;

  GridShape grid;
  unsigned* counters;      ///< one a tile
  State* partials;         ///< [part][output]
  Mailbox<State> to_host;  ///< one a part, instead of the two above
  Work work;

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
    State* const cell = team_array<State>(team, grid.team_size) + team.team_rank();

    State state = has_work
                      ? work.accumulate(output, part * grid.lanes + position.lane, grid.parts * grid.lanes)
                      : work.start();
    for (bool is_whole = grid.parts == 1;; is_whole = true) {
      join_lanes(team, work, state, cell, position.pitch, position.lane, grid.lanes);
      if (is_whole) break;
      if constexpr (JoinsOnHost<Work>) {
        if (to_host) {
          if (leads && Work::has_side_effects) publish_to_host();
          if (leads) to_host[part].post(state);
          return;
        }
      }
      if (leads) partials[part * outputs + output] = state;
      if (!is_last_team(team, counters + tile, grid.parts)) return;
      state = has_work ? join_partials(partials + output, outputs, position.lane) : work.start();
    }
    if (leads) work.finish(output, state);
  }

  KOKKOS_FORCEINLINE_FUNCTION State join_partials(const State* first, std::int64_t pitch, int lane) const {
    // Several loads at a time: the whole device waits for this team.
    constexpr int in_flight = sizeof(State) <= 16 ? 4 : 1;
    State state = work.start();
    for (int part = lane; part < grid.parts; part += in_flight * grid.lanes) {
      State loaded[in_flight];
      for (int k = 0; k < in_flight; ++k) {
        const int mine = part + k * grid.lanes;
        loaded[k] = mine < grid.parts ? first[mine * pitch] : work.start();
      }
      for (int k = 0; k < in_flight; ++k) work.join(state, loaded[k]);
    }
    return state;
  }
};

template <class Exec, class Work>
void run_grid(const std::string& label, const Exec& exec, Workspace<Exec>& workspace, const GridShape& grid,
              const Work& work) {
  using State = typename Work::State;
  unsigned* counters = nullptr;
  State* partials = nullptr;
  if (grid.parts > 1) {
    counters = static_cast<unsigned*>(workspace.zeroed(grid.tiles * sizeof(unsigned)));
    partials = static_cast<State*>(workspace.device(grid.parts * grid.outputs * sizeof(State)));
  }
  launch_teams(label, exec, grid.tiles * grid.parts, grid.team_size, team_array_bytes<State>(grid.team_size),
               GridKernel<Exec, Work>{grid, counters, partials, {}, work});
}

/// Beyond this, the teams' writes to the host take longer than a join on the device.
inline constexpr int most_parts_for_the_host = 64;

template <class Exec>
bool suits_the_host(const GridShape& grid) {
  return can_poll<Exec> && grid.parts > 1 && grid.parts <= most_parts_for_the_host;
}

/// Waits, and returns the state that run_grid would have passed to `finish`, bit for bit.
template <class Exec, JoinsOnHost Work>
typename Work::State run_grid_to_host(const std::string& label, const char* wait_label, const Exec& exec,
                                      Workspace<Exec>& workspace, const GridShape& grid, const Work& work) {
  using State = typename Work::State;
  const Mailbox<State> mailboxes(workspace, grid.parts);
  launch_teams(label, exec, grid.parts, grid.team_size, team_array_bytes<State>(grid.team_size),
               GridKernel<Exec, Work>{grid, nullptr, nullptr, mailboxes, work});
  mailboxes.wait_for_row(exec, wait_label, grid.parts);

  State states[most_parts_for_the_host] = {};
  for (int part = 0; part < grid.parts; ++part) {
    states[part] = work.start();
    work.join(states[part], mailboxes[part].read());
  }
  // The order of join_lanes.
  for (int left = grid.lanes; left > 1;) {
    const int next = (left + join_radix - 1) / join_radix;
    for (int lane = next; lane < left && lane < grid.parts; ++lane)
      work.join(states[lane % next], states[lane]);
    left = next;
  }
  return states[0];
}

}  // namespace stiva::detail
