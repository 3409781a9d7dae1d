// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include <stiva/detail/backend/machine.hpp>
#include <stiva/detail/backend/stream.hpp>
#include <stiva/detail/launch/range.hpp>
#include <stiva/detail/launch/tools.hpp>

// Launching teams, and joining the threads of a team and the teams of a launch.

namespace stiva::detail {

template <class Exec>
using TeamMember = typename Kokkos::TeamPolicy<Exec>::member_type;

struct TeamLaunch {
  int teams;
  int team_size;
  std::size_t scratch_bytes;  ///< of each team, for team_array
};

/// False if the id is in this thread's small cache of recent streams. Adds it to that cache.
STIVA_API bool is_new_stream(std::uint64_t id);
[[noreturn]] STIVA_API void throw_does_not_fit(const std::string& label, const TeamLaunch& launch);

template <class Exec>
struct EmptyKernel {
  KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& /*team*/) const {}
};

/// Gives the instance one byte of level-1 scratch. Until it has some, Kokkos makes an allocation of 0 bytes
/// at every launch of teams.
template <class Exec>
void prepare_for_teams(const Exec& exec) {
  if (const DeviceStream stream(&exec); stream.is_capturing() || !is_new_stream(stream.unique_id())) return;
  Kokkos::TeamPolicy<Exec> policy(exec, 1, 1);
  policy.set_scratch_size(1, Kokkos::PerTeam(1));
  launch_kernel("stiva::prepare_for_teams", policy, EmptyKernel<Exec>{});
}

template <class T>
constexpr std::size_t team_array_bytes(int count) {
  return count * sizeof(T) + alignof(T);
}

/// True of a kernel, or its Work, that calls a user's functor. A functor that gathers depends on the size of
/// the L1 cache.
template <class Kernel>
concept RunsFunctor = Kernel::runs_functor;

/// Runs `kernel(team)`. `Resident` teams must fit on a multiprocessor together: the compiler spends registers
/// to suit, and the caller sizes the launch with Machine::fitted.
template <int Resident = 1, class Exec, class Kernel>
void launch_teams(const std::string& label, const Exec& exec, const Machine& machine,
                  const TeamLaunch& launch, const Kernel& kernel) {
  if (!machine.fits(launch.team_size, launch.scratch_bytes, Resident)) throw_does_not_fit(label, launch);
  if constexpr (is_device<Exec>) prepare_for_teams(exec);
  // With no bound, unlike a bound of 1, the compiler still aims for several teams.
  using Bounds = Kokkos::LaunchBounds<max_team_size, (Resident > 1 ? Resident : 0)>;
  // On CUDA, scratch is carved out of the L1 cache, and the driver takes more than the teams need. With a
  // DesiredOccupancy, which is 100%, Kokkos asks for their need. It leaves out the driver's own KiB for each
  // team, which would cost values smaller than a double one resident team.
  using Occupancy = std::conditional_t<RunsFunctor<Kernel>, Kokkos::Experimental::DesiredOccupancy,
                                       Kokkos::Experimental::MaximizeOccupancy>;
  const std::size_t least_scratch = RunsFunctor<Kernel> ? team_array_bytes<double>(launch.team_size) : 0;
  Kokkos::TeamPolicy<Exec, Bounds, LaunchHintFor<Kernel>, Occupancy> policy(exec, launch.teams,
                                                                            launch.team_size);
  policy.set_scratch_size(0, Kokkos::PerTeam(std::max(launch.scratch_bytes, least_scratch)));
  launch_kernel(label, policy, kernel);
}

template <class T, class Team>
KOKKOS_FORCEINLINE_FUNCTION T* team_array(const Team& team, int count) {
  return static_cast<T*>(team.team_shmem().get_shmem_aligned(count * sizeof(T), alignof(T)));
}

/// A State in a team array. Large ones are an odd number of words apart, or all would start in one bank.
template <class State, bool IsPadded = (sizeof(State) > 16 && sizeof(State) / alignof(State) % 2 == 0)>
struct Cell {
  State state;
};
template <class State>
struct Cell<State, true> {
  State state;
  char padding[alignof(State)];
};

/// The order of joins, on a device and on the host: a tree, in which each level leaves one lane in `Radix`.
template <int Radix = 8>
struct JoinLevel {
  int lanes;

  KOKKOS_FORCEINLINE_FUNCTION int kept() const { return (lanes + Radix - 1) / Radix; }

  /// Calls `join(distance)` for each later lane that `lane` takes in.
  template <class Join>
  KOKKOS_FORCEINLINE_FUNCTION void gather(int lane, const Join& join) const {
    if (lane >= kept()) return;
    for (int k = 1; k < Radix; ++k) {
      if (lane + k * kept() < lanes) join(k * kept());
    }
  }
};

/// Joins the states of `lanes` threads into that of lane 0. Every thread of the team calls it. `cell` is this
/// thread's place in a team array, and the next lane's is `pitch` further on.
template <class Team, class Work, class State>
KOKKOS_FORCEINLINE_FUNCTION void join_lanes(const Team& team, const Work& work, State& state,
                                            Cell<State>* cell, int pitch, int lane, int lanes) {
  for (JoinLevel<> level{lanes}; level.lanes > 1; level = {level.kept()}) {
    if (lane >= level.kept() && lane < level.lanes) cell->state = state;
    team.team_barrier();
    level.gather(lane, [&](int distance) { work.join(state, cell[distance * pitch].state); });
  }
}

/// Calls `work` on the first vector lane of the first thread. Kokkos::single(PerTeam) would do, but on CUDA
/// every thread then synchronises its lanes in turn, which costs a full GPU microseconds.
template <class Team, class Work>
KOKKOS_FORCEINLINE_FUNCTION void once_per_team(const Team& team, const Work& work) {
  if (team.team_rank() == 0) Kokkos::single(Kokkos::PerThread(team), work);
}

/// True, for all its threads, in the last of `teams` to get here; that team sees what all of them wrote.
/// `counter` is 0 before and after. Only a kernel with vector lanes pays for them: where lanes synchronise,
/// nvcc leaves a functor that gathers fewer loads in flight.
template <bool HasVectorLanes = false, class Team>
KOKKOS_FORCEINLINE_FUNCTION bool is_last_team(const Team& team, unsigned* counter, int teams) {
  int is_last = 0;
  const auto count = [&] {
    Kokkos::store_fence();
    is_last = Kokkos::atomic_fetch_add(counter, 1U) == static_cast<unsigned>(teams - 1);
    if (is_last) {
      Kokkos::load_fence();
      *counter = 0;
    }
  };
  team.team_barrier();
  if constexpr (HasVectorLanes)
    once_per_team(team, count);
  else if (team.team_rank() == 0)
    count();
  team.team_broadcast(is_last, 0);
  return is_last != 0;
}

}  // namespace stiva::detail
