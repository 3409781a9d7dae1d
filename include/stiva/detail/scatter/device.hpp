// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/launcher.hpp>
#include <stiva/detail/launch/teams.hpp>
#include <stiva/detail/scatter/job.hpp>

// A scatter on a GPU. A small output is copied in team scratch: for each thread if that fits, and otherwise
// for several to share. A larger one takes atomics, after equal neighbours have been combined.

namespace stiva::detail::scattering {

/// One output's copies in a team's scratch.
struct TeamCopies {
  int count = 0;  ///< 0 or a power of two
  int span = 0;   ///< of each
  std::size_t scratch_bytes = 0;
};

/// For one of `outputs` outputs, which share the scratch evenly.
STIVA_API TeamCopies team_copies(const Machine& machine, int outputs, std::int64_t span,
                                 std::size_t element_bytes, std::size_t deposit_bytes);

/// A group of threads has neighbouring indices, and goes through them in rounds of a block per thread.
struct ScatterSchedule {
  int teams = 1;
  int team_size = 1;
  int group_bits = 0;
  int block_bits = 0;
  std::int64_t indices = 0;
  std::int64_t indices_per_thread = 0;
};

/// `copies` are those of the output that has the fewest.
STIVA_API ScatterSchedule scatter_schedule(const Machine& machine, std::int64_t indices,
                                           const TeamCopies& copies);

template <class Exec, class Job, class Indices = typename Job::Indices>
struct ScatterKernel;

template <class Exec, class Job, int... I>
struct ScatterKernel<Exec, Job, std::integer_sequence<int, I...>> {
  ScatterSchedule schedule;
  TeamCopies copies[sizeof...(I)];
  Job job;

  KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& team) const {
    typename Job::Routes routes{{open(team, pick<I>(job.outputs), copies[I])}...};
    typename Job::AllHeld held;
    team.team_barrier();

    const int lane = team.team_rank(), group_bits = schedule.group_bits, block = 1 << schedule.block_bits;
    const std::int64_t thread = std::int64_t{team.league_rank()} * schedule.team_size + lane;
    const std::int64_t group_start = (thread >> group_bits << group_bits) * schedule.indices_per_thread;
    // Counting in 32 bits leaves registers for the check of each index. A spill would crowd the output out of
    // the cache.
    const auto length = static_cast<int>(Kokkos::clamp<std::int64_t>(
        schedule.indices - group_start, 0, schedule.indices_per_thread << group_bits));
    for (int index = (lane & ((1 << group_bits) - 1)) * block; index < length;) {
      job.visit(group_start + index, routes, held);
      if ((++index & (block - 1)) == 0) index += (block << group_bits) - block;
    }
    (close(team, pick<I>(routes), pick<I>(held), copies[I]), ...);
  }

  /// Copies are interleaved, so that threads with the same index use different banks.
  template <class T, class Combine, int Rank>
  KOKKOS_FORCEINLINE_FUNCTION Route<T, Combine> open(const TeamMember<Exec>& team,
                                                     const Destination<T, Combine, Rank>& output,
                                                     const TeamCopies& own) const {
    const int lane = team.team_rank();
    T* const cells = team_array<T>(team, own.count * own.span);
    for (int i = lane; i < own.count * own.span; i += schedule.team_size) cells[i] = T();
    return {output, output.rank(), own.count == 0 ? output.data : cells + (lane & (own.count - 1)),
            own.count == 0 ? 1 : own.count, own.count == schedule.team_size};
  }

  template <class T, class Combine>
  KOKKOS_FORCEINLINE_FUNCTION void close(const TeamMember<Exec>& team, const Route<T, Combine>& route,
                                         Held<T>& held, const TeamCopies& own) const {
    if (!route.is_private) {
      combine_neighbours<Combine>(team, held[0]);
      route.send(held);
    }
    if (own.count > 0)
      add_copies<Combine>(team, route.cells - (team.team_rank() & (own.count - 1)), own, route.output.data);
    route.report_bad_index(job.faults);
  }

  /// With long runs of one index, all of a team's threads hold a value for it.
  template <class Combine, class T>
  KOKKOS_FORCEINLINE_FUNCTION void combine_neighbours(const TeamMember<Exec>& team, Deposit<T>& mine) const {
    const int lane = team.team_rank();
    Deposit<T>* const held = team_array<Deposit<T>>(team, schedule.team_size);
    held[lane] = mine;
    for (int distance = 1; distance < schedule.team_size; distance *= 2) {
      team.team_barrier();
      if ((lane & (2 * distance - 1)) == distance && held[lane].offset == held[lane - distance].offset) {
        Combine::apply(held[lane - distance].value, held[lane].value);
        held[lane].offset = -1;
      }
    }
    team.team_barrier();
    mine = held[lane];
  }

  template <class Combine, class T>
  KOKKOS_FORCEINLINE_FUNCTION void add_copies(const TeamMember<Exec>& team, T* cells, const TeamCopies& own,
                                              T* output) const {
    const int lane = team.team_rank();
    for (int half = own.count / 2, ratio = 2; half > 0; half /= 2, ratio *= 2) {
      team.team_barrier();
      for (int pair = lane; pair < own.span * half; pair += schedule.team_size) {
        const int copy = pair & (half - 1);
        T* const cell = cells + (pair - copy) * ratio + copy;
        Combine::apply(cell[0], cell[half]);
      }
    }
    team.team_barrier();
    for (int offset = lane; offset < own.span; offset += schedule.team_size) {
      const T total = cells[offset * own.count];
      if (total != T()) Combine::apply_atomically(output[offset], total);
    }
  }
};

template <class Exec, class Job, int... I>
void scatter_on_device(const std::string& label, Launcher<Exec>& launcher, const Job& job,
                       std::integer_sequence<int, I...> /*outputs*/) {
  constexpr int outputs = sizeof...(I);
  const Machine machine = launcher.machine.fitted([](int threads) {
    return (team_array_bytes<Deposit<typename Job::template Element<I>>>(threads) + ...) + 64 * outputs;
  });
  ScatterKernel<Exec, Job> kernel{
      {},
      {team_copies(machine, outputs, pick<I>(job.outputs).span(), sizeof(typename Job::template Element<I>),
                   sizeof(Deposit<typename Job::template Element<I>>))...},
      job};
  kernel.schedule =
      scatter_schedule(machine, job.box.size(), std::ranges::min(kernel.copies, {}, &TeamCopies::count));
  launch_teams(label, launcher.exec, launcher.machine,
               {kernel.schedule.teams, machine.team_size, (kernel.copies[I].scratch_bytes + ...)}, kernel);
}

}  // namespace stiva::detail::scattering
