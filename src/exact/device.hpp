// SPDX-License-Identifier: Apache-2.0

#pragma once

// Exact sums on a GPU, in one launch. Threads add in registers and spill into their team's digits; teams add
// theirs to one total in the workspace, with integer atomics, whose order does not matter; the last team
// delivers it and leaves zeros.

#include <algorithm>
#include <cstdint>

#include <Kokkos_Core.hpp>

#include <stiva/detail/exact/launch.hpp>
#include <stiva/detail/exact/rounding.hpp>
#include <stiva/detail/launch/mailbox.hpp>
#include <stiva/detail/launch/teams.hpp>

#include "exact/team_digits.hpp"
#include "exact/thread_sum.hpp"

namespace stiva::detail::exact {

/// Few enough to leave each thread the registers for a batch.
template <class Sum>
inline constexpr int resident_teams = Sum::reads_y ? 3 : 4;

struct GridTotal {
  std::int64_t words[word_count];
  unsigned teams_done;
};

/// The last team's copy, and the digits that are not zero.
struct FinalTotal {
  std::int64_t words[word_count];
  int first, end;
};

/// One of the three is set.
template <Real T>
struct Destination {
  T* result = nullptr;
  Mailbox<T> mailbox;
  std::int64_t* words = nullptr;
};

template <class Exec, class Sum>
struct SumKernel {
  using T = typename Sum::value_type;
  ThreadSum<Sum> work;
  GridTotal* grid;
  Destination<T> destination;

  KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& team) const {
    const int thread = team.team_rank(), team_size = team.team_size();
    auto* const team_words = team_array<std::uint32_t>(team, TeamDigits::size);
    auto* const total = team_array<FinalTotal>(team, 1);
    for (int i = thread; i < TeamDigits::size; i += team_size) team_words[i] = 0;
    if (thread == 0) {
      total->first = digit_count;
      total->end = 0;
    }
    team.team_barrier();

    TeamDigits digits(team_words, thread);
    work.add_share(team.league_rank() * team_size + thread, team.league_size() * team_size, digits);
    team.team_barrier();

    const bool is_alone = team.league_size() == 1;
    if (!is_alone) {
      for (int i = thread; i < word_count; i += team_size)
        if (const std::int64_t word = digits.sum_of_copies(i); word != 0)
          Kokkos::atomic_add(&grid->words[i], word);
      if (!is_last_team(team, &grid->teams_done, team.league_size())) return;
    }

    for (int i = thread; i < word_count; i += team_size) {
      const std::int64_t word =
          is_alone ? digits.sum_of_copies(i) : Kokkos::atomic_exchange(&grid->words[i], std::int64_t{0});
      (destination.words != nullptr ? destination.words : total->words)[i] = word;
      if (word == 0 || i >= digit_count) continue;
      Kokkos::atomic_min(&total->first, i);
      Kokkos::atomic_max(&total->end, i + 1);
    }
    if (destination.words != nullptr) return;
    team.team_barrier();
    if (thread != 0) return;
    const T value = rounded<T>(total->words, total->first, total->end);
    if (destination.result != nullptr) {
      *destination.result = value;
    } else {
      destination.mailbox.post(value);
    }
  }
};

template <class Sum>
TeamLaunch plan_launch(const Machine& machine, std::int64_t elements) {
  constexpr std::size_t bytes =
      team_array_bytes<std::uint32_t>(TeamDigits::size) + team_array_bytes<FinalTotal>(1);
  const int team_size = machine.fitted([=](int /*threads*/) { return bytes; }, resident_teams<Sum>).team_size;
  // Several waves of teams let the device even out its load, if each team still has a fair amount to do.
  constexpr int min_rounds_per_wave = 100, max_waves = Sum::reads_y ? 4 : 2;
  const std::int64_t wave = machine.multiprocessors * resident_teams<Sum>;
  const std::int64_t rounds = divide_up(elements, Sum::batch * team_size);
  const std::int64_t waves = std::clamp<std::int64_t>(rounds / wave / min_rounds_per_wave, 1, max_waves);
  return {static_cast<int>(std::clamp<std::int64_t>(rounds, 1, waves * wave)), team_size, bytes};
}

/// Returns the number of teams.
template <class Sum, class Exec, Real T>
int launch_sum(Launcher<Exec>& launcher, const Operands<T>& operands, const Destination<T>& destination) {
  const TeamLaunch teams = plan_launch<Sum>(launcher.machine, operands.plan.size);
  auto* const grid = static_cast<GridTotal*>(launcher.workspace.zeroed(sizeof(GridTotal)));
  launch_teams<resident_teams<Sum>>(operands.label, launcher.exec, launcher.machine, teams,
                                    SumKernel<Exec, Sum>{ThreadSum<Sum>(operands), grid, destination});
  return teams.teams;
}

template <class Exec, Real T>
int launch(Launcher<Exec>& launcher, const Operands<T>& operands, const Destination<T>& destination) {
  return operands.y == nullptr ? launch_sum<NumberSum<T>>(launcher, operands, destination)
                               : launch_sum<ProductSum<T>>(launcher, operands, destination);
}

template <class Exec, Real T>
Total total_on_device(Launcher<Exec>& launcher, const Operands<T>& operands) {
  auto* const words = static_cast<std::int64_t*>(launcher.workspace.host_visible(sizeof(Total::words)));
  const int teams = launch(launcher, operands, Destination<T>{nullptr, {}, words});
  launcher.exec.fence(operands.label);
  Total total;
  std::copy_n(words, word_count, total.words);
  total.add_load(std::int64_t{teams} * TeamDigits::copies);
  return total;
}

template <class Exec, Real T>
T value_on_device(Launcher<Exec>& launcher, const Operands<T>& operands, T* target = nullptr) {
  const Mailbox<T> mailbox = target == nullptr ? Mailbox<T>(launcher) : Mailbox<T>();
  launch(launcher, operands, Destination<T>{target, mailbox, nullptr});
  return mailbox ? mailbox.wait(launcher, operands.label) : T();
}

}  // namespace stiva::detail::exact
