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

/// Several waves of teams let the device even out its load, if each team still has a fair amount to do.
template <class Sum>
int teams_for(std::int64_t rounds, int one_wave) {
  constexpr int least_rounds_per_wave = 100, most_waves = Sum::reads_y ? 4 : 2;
  const std::int64_t waves =
      std::clamp<std::int64_t>(rounds / one_wave / least_rounds_per_wave, 1, most_waves);
  return static_cast<int>(std::clamp<std::int64_t>(rounds, 1, waves * one_wave));
}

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
struct Delivery {
  T* result = nullptr;
  Mailbox<T> mailbox;
  std::int64_t* words = nullptr;
};

template <class Exec, class Sum>
struct AddOnGrid {
  using T = typename Sum::value_type;
  static constexpr std::size_t scratch_bytes =
      team_array_bytes<std::uint32_t>(TeamDigits::size) + team_array_bytes<FinalTotal>(1);

  ThreadSum<Sum> work;
  GridTotal* grid;
  Delivery<T> delivery;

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
      (delivery.words != nullptr ? delivery.words : total->words)[i] = word;
      if (word == 0 || i >= digit_count) continue;
      Kokkos::atomic_min(&total->first, i);
      Kokkos::atomic_max(&total->end, i + 1);
    }
    if (delivery.words != nullptr) return;
    team.team_barrier();
    if (thread != 0) return;
    const T value = rounded<T>(total->words, total->first, total->end);
    if (delivery.result != nullptr) {
      *delivery.result = value;
    } else {
      delivery.mailbox.post(value);
    }
  }
};

/// Returns the number of teams.
template <class Sum, class Exec, Real T>
int launch_sum(Launcher<Exec>& launcher, const Operands<T>& operands, const Delivery<T>& delivery) {
  using Kernel = AddOnGrid<Exec, Sum>;
  const Machine machine =
      launcher.machine.fitted([](int) { return Kernel::scratch_bytes; }, resident_teams<Sum>);
  const int teams = teams_for<Sum>(divide_up(operands.plan.size, Sum::batch * machine.team_size),
                                   machine.multiprocessors * resident_teams<Sum>);
  auto* const grid = static_cast<GridTotal*>(launcher.workspace.zeroed(sizeof(GridTotal)));
  launch_teams<resident_teams<Sum>>(operands.label, launcher.exec, machine,
                                    {teams, machine.team_size, Kernel::scratch_bytes},
                                    Kernel{ThreadSum<Sum>(operands), grid, delivery});
  return teams;
}

template <class Exec, Real T>
int launch(Launcher<Exec>& launcher, const Operands<T>& operands, const Delivery<T>& delivery) {
  return operands.y == nullptr ? launch_sum<NumberSum<T>>(launcher, operands, delivery)
                               : launch_sum<ProductSum<T>>(launcher, operands, delivery);
}

template <class Exec, Real T>
Total total_on_device(Launcher<Exec>& launcher, const Operands<T>& operands) {
  auto* const words = static_cast<std::int64_t*>(launcher.workspace.host_visible(sizeof(Total::words)));
  const int teams = launch(launcher, operands, Delivery<T>{nullptr, {}, words});
  launcher.exec.fence(operands.label);
  Total total;
  std::copy_n(words, word_count, total.words);
  total.add_load(std::int64_t{teams} * TeamDigits::copies);
  return total;
}

template <class Exec, Real T>
T value_on_device(Launcher<Exec>& launcher, const Operands<T>& operands) {
  const Mailbox<T> mailbox(launcher);
  launch(launcher, operands, Delivery<T>{nullptr, mailbox, nullptr});
  return mailbox.wait(launcher, operands.label);
}

}  // namespace stiva::detail::exact
