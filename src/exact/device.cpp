// SPDX-License-Identifier: Apache-2.0

// One launch. Threads add in registers and spill into their team's digits; teams add theirs to one total in
// the workspace, with integer atomics, whose order does not matter; the last team delivers it and leaves
// zeros.

#include <Kokkos_Macros.hpp>

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP) || defined(KOKKOS_ENABLE_SYCL)

#include <algorithm>
#include <cstdint>

#include <Kokkos_Core.hpp>

#include <stiva/detail/exact/launch.hpp>
#include <stiva/detail/exact/rounding.hpp>
#include <stiva/detail/launch/grid.hpp>
#include <stiva/detail/launch/mailbox.hpp>
#include <stiva/detail/runtime/workspace.hpp>

#include "exact/team_digits.hpp"
#include "exact/thread_sum.hpp"

namespace stiva::detail::exact {
namespace {

constexpr int team_size = device_team_size;
static_assert(team_size >= word_count, "each word has a thread of its own");

/// Few enough to leave each thread the registers for a batch.
template <class Sum>
constexpr int teams_per_multiprocessor = Sum::reads_y ? 3 : 4;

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
    const int thread = team.team_rank();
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

    std::int64_t word = thread < word_count ? digits.sum_of_copies(thread) : 0;
    if (team.league_size() > 1) {
      if (word != 0) Kokkos::atomic_add(&grid->words[thread], word);
      if (!is_last_team(team, &grid->teams_done, team.league_size())) return;
      if (thread < word_count) word = Kokkos::atomic_exchange(&grid->words[thread], std::int64_t{0});
    }
    deliver(team, word, *total);
  }

  KOKKOS_FORCEINLINE_FUNCTION void deliver(const TeamMember<Exec>& team, std::int64_t word,
                                           FinalTotal& total) const {
    const int thread = team.team_rank();
    if (thread < word_count) (delivery.words != nullptr ? delivery.words : total.words)[thread] = word;
    if (delivery.words != nullptr) return;
    if (word != 0 && thread < digit_count) {
      Kokkos::atomic_min(&total.first, thread);
      Kokkos::atomic_max(&total.end, thread + 1);
    }
    team.team_barrier();
    if (thread != 0) return;
    const T value = rounded<T>(total.words, total.first, total.end);
    if (delivery.result != nullptr) {
      *delivery.result = value;
    } else {
      delivery.mailbox.post(value);
    }
  }
};

/// Returns the number of teams.
template <class Sum, class Exec, Real T>
int launch_sum(const Exec& exec, Workspace<Exec>& workspace, const Operands<T>& operands,
               const Delivery<T>& delivery) {
  using Kernel = AddOnGrid<Exec, Sum>;
  using Policy = Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<team_size, teams_per_multiprocessor<Sum>>,
                                    Kokkos::Experimental::WorkItemProperty::HintLightWeight_t>;
  // Kokkos tells only the threads of the whole device. Most multiprocessors hold this many.
  constexpr int threads_per_multiprocessor = 2048;
  const int teams = teams_for<Sum>(
      divide_up(operands.plan.size, Sum::batch * team_size),
      std::max(1, exec.concurrency() / threads_per_multiprocessor) * teams_per_multiprocessor<Sum>);
  auto* const grid = static_cast<GridTotal*>(workspace.zeroed(sizeof(GridTotal)));
  Kokkos::parallel_for(
      operands.label,
      Policy(exec, teams, team_size).set_scratch_size(0, Kokkos::PerTeam(Kernel::scratch_bytes)),
      Kernel{ThreadSum<Sum>(operands), grid, delivery});
  return teams;
}

template <class Exec, Real T>
int launch(const Exec& exec, Workspace<Exec>& workspace, const Operands<T>& operands,
           const Delivery<T>& delivery) {
  return operands.y == nullptr ? launch_sum<NumberSum<T>>(exec, workspace, operands, delivery)
                               : launch_sum<ProductSum<T>>(exec, workspace, operands, delivery);
}

}  // namespace

template <class Exec, Real T>
Total Launch<Exec, T>::total(const Exec& exec, const Operands<T>& operands) {
  Workspace<Exec> workspace(exec);
  auto* const words = static_cast<std::int64_t*>(workspace.host_visible(sizeof(Total::words)));
  const int teams = launch(exec, workspace, operands, Delivery<T>{nullptr, {}, words});
  exec.fence(operands.label);
  Total total;
  std::copy_n(words, word_count, total.words);
  total.add_load(std::int64_t{teams} * TeamDigits::copies);
  return total;
}

template <class Exec, Real T>
T Launch<Exec, T>::value(const Exec& exec, const Operands<T>& operands) {
  Workspace<Exec> workspace(exec);
  const Mailbox<T> mailbox(workspace);
  launch(exec, workspace, operands, Delivery<T>{nullptr, mailbox, nullptr});
  return mailbox.wait(exec, operands.label);
}

template <class Exec, Real T>
void Launch<Exec, T>::into(const Exec& exec, const Operands<T>& operands, T* result) {
  Workspace<Exec> workspace(exec);
  launch(exec, workspace, operands, Delivery<T>{result, {}, nullptr});
}

template struct Launch<Kokkos::DefaultExecutionSpace, float>;
template struct Launch<Kokkos::DefaultExecutionSpace, double>;

}  // namespace stiva::detail::exact

#endif
