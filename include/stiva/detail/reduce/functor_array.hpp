// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include <Kokkos_Core.hpp>

#include <stiva/detail/reduce/functor_device.hpp>

// stiva::parallel_reduce on a GPU, for arrays whose length is known at run time. Registers cannot be indexed,
// so each thread's array is in its team's scratch.

namespace stiva::detail::reduction {

/// From one thread's array to the next. Odd, so that a warp's accesses to one element spread over all banks.
KOKKOS_INLINE_FUNCTION constexpr int array_pitch(int count) { return count | 1; }

template <class Exec, class Box, class Rules>
struct ArrayKernel {
  using Element = std::remove_extent_t<typename Rules::Value>;
  static constexpr bool runs_functor = true;

  Box box;
  BoxSchedule schedule;
  Rules rules;
  int count;
  Element* result;  ///< or null
  Mailbox<Element> mailboxes = {};
  unsigned* counter = nullptr;
  Element* partials = nullptr;  ///< [team][element]
  RegisterFloor<0> registers = {};

  KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& team) const {
    registers.hold();
    const int lane = team.team_rank(), lanes = schedule.grid.team_size;
    const int teams = schedule.grid.parts;
    Element* const first = team_array<Element>(team, lanes * array_pitch(count));
    Element* mine = first + lane * array_pitch(count);
    start(mine);
    add_share(box, schedule, rules, mine, team.league_rank() * lanes + lane, teams * lanes);
    join_arrays(team, mine);

    if (teams > 1) {
      for (int i = lane; i < count; i += lanes) partials[team.league_rank() * count + i] = first[i];
      if (!is_last_team(team, counter, teams)) return;
      start(mine);
      for (int other = lane; other < teams; other += lanes) rules.join(mine, partials + other * count);
      join_arrays(team, mine);
    }
    if (lane == 0) rules.final(first);
    team.team_barrier();
    for (int i = lane; i < count; i += lanes) {
      if (result != nullptr) result[i] = first[i];
      if (mailboxes) mailboxes[i].post(first[i]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void start(Element* array) const {
    for (int i = 0; i < count; ++i) array[i] = Element();
    rules.init(array);
  }

  /// Into the first thread's array, which all may then read. In pairs, as a join takes longer than a barrier.
  KOKKOS_FORCEINLINE_FUNCTION void join_arrays(const TeamMember<Exec>& team, Element* mine) const {
    for (JoinLevel<2> level{schedule.grid.team_size}; level.lanes > 1; level = {level.kept()}) {
      team.team_barrier();
      level.gather(team.team_rank(),
                   [&](int distance) { rules.join(mine, mine + distance * array_pitch(count)); });
    }
    team.team_barrier();
  }
};

template <class Tag, class Exec, class Box, class Functor, class Result>
void reduce_array_on_device(const std::string& label, Launcher<Exec>& launcher, const Box& box,
                            const Functor& functor, Result& result) {
  using Chosen = Rules<Tag, Functor, std::remove_const_t<Result>>;
  using Element = typename TargetOf<Result>::Value;
  const auto delivery = delivery_of<Exec>(result);
  const auto count = static_cast<int>(functor.value_count);
  const auto scratch_bytes = [&](int threads) {
    return team_array_bytes<Element>(threads * array_pitch(count));
  };
  const BoxSchedule schedule =
      box_schedule(launcher.machine.fitted(scratch_bytes), array_pitch(count) * sizeof(Element), Box::rank,
                   box.plane_size(), box.planes());
  const GridShape& grid = schedule.grid;

  ArrayKernel<Exec, Box, Chosen> kernel{box, schedule, Chosen(functor, result), count,
                                        pick<0>(delivery.by_kernel.slots)};
  if (delivery.waits) kernel.mailboxes = Mailbox<Element>(launcher, count);
  if (grid.parts > 1) {
    kernel.counter = static_cast<unsigned*>(launcher.workspace.zeroed(sizeof(unsigned)));
    kernel.partials = static_cast<Element*>(launcher.workspace.device(sizeof(Element) * grid.parts * count));
  }
  launch_teams(label, launcher.exec, launcher.machine,
               {grid.parts, grid.team_size, scratch_bytes(grid.team_size)}, kernel);
  if (!delivery.waits) return;
  kernel.mailboxes.wait_for_row(launcher, parallel_reduce_name, count);
  if (Element* const to = pick<0>(delivery.by_host.slots)) {
    for (int i = 0; i < count; ++i) to[i] = kernel.mailboxes[i].read();
  }
}

}  // namespace stiva::detail::reduction
