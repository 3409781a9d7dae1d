// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <string>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/fallback.hpp>
#include <stiva/detail/reduce/functor_device.hpp>

// stiva::parallel_reduce over a TeamPolicy, on a GPU. As in Kokkos, each team that is launched runs several
// ranks of a long league, and the first vector lane of each thread counts. Kokkos then has one warp join all
// the teams' values; here the teams join them in a tree.

namespace stiva::detail::reduction {

/// Whether a kernel can construct the team member of any league rank: on CUDA and HIP, but not on SYCL.
template <class Policy>
concept HasPlainTeams = requires(const Policy& policy) { policy.impl_vector_length(); } &&
                        std::is_constructible_v<typename Policy::member_type, void*, std::size_t, std::size_t,
                                                void*, std::size_t, int, int>;

/// The user's teams, and how they are launched.
struct League {
  int size;
  int team_size;
  int vector_length;
  std::size_t scratch_bytes[2];  ///< of a team, at each level
  int teams = 1;
  int fan_in = std::clamp(2 * team_size, 16, 1024);

  /// What a member keeps for team_broadcast and team_scan, in front of level 0.
  KOKKOS_FUNCTION std::size_t member_bytes() const { return (team_size + 2) * sizeof(double); }
  std::size_t launch_bytes() const { return member_bytes() + scratch_bytes[0] + alignment; }

  static constexpr int alignment = 16;
};

template <class Policy, class Functor>
League league_of(const Policy& policy, [[maybe_unused]] const Functor& functor, int team_size) {
  std::size_t bytes = policy.scratch_size(0, team_size);
  if constexpr (requires { functor.team_shmem_size(team_size); })
    bytes += functor.team_shmem_size(team_size);
  else if constexpr (requires { functor.shmem_size(team_size); })
    bytes += functor.shmem_size(team_size);
  return {policy.league_size(),
          team_size,
          policy.impl_vector_length(),
          {bytes, policy.scratch_size(1, team_size)}};
}

/// The team size under AUTO, or 0 to leave the choice to Kokkos. Kokkos takes 128 threads or more, unless
/// scratch keeps such teams from filling the device.
template <class Policy, class Functor>
int automatic_team_size(const Machine& machine, const Policy& policy, const Functor& functor) {
  const auto with = [&](int threads) {
    return league_of(policy, functor, threads / policy.impl_vector_length());
  };
  const auto fills_device = [&](int threads) {
    return machine.fits(threads, with(threads).launch_bytes(), machine.threads_per_multiprocessor / threads);
  };
  constexpr int usual = 128, small = 64;
  if (!fills_device(usual)) return 0;
  // Smaller teams spend less on their barriers, but there must be enough, and each has its own level 1.
  const bool has_many =
      policy.league_size() >= machine.multiprocessors * machine.threads_per_multiprocessor / 64;
  return with(has_many && with(usual).scratch_bytes[1] == 0 && fills_device(small) ? small : usual).team_size;
}

template <class Exec, class Rules, class Addresses>
struct LeagueKernel {
  using Value = typename Rules::Value;
  /// Kokkos shuffles whole words.
  struct alignas(std::max(alignof(Value), alignof(int))) Padded {
    Value value;
  };
  struct Reducer {
    using reducer = Reducer;
    using value_type = Padded;

    const Rules& rules;
    Padded& result;

    KOKKOS_FUNCTION void init(Padded& fresh) const { fresh.value = start_value(rules); }
    KOKKOS_FUNCTION void join(Padded& to, const Padded& from) const { rules.join(to.value, from.value); }
    KOKKOS_FUNCTION Padded& reference() const { return result; }
  };

  League league;
  Addresses addresses;
  Rules rules;
  Mailbox<Value> mailbox = {};
  Value* partials = nullptr;     ///< level after level of the tree
  unsigned* counters = nullptr;  ///< likewise

  KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& team) const {
    void* const level_0 = team.team_scratch(0).get_shmem_aligned(
        league.member_bytes() + league.scratch_bytes[0], League::alignment);
    void* const level_1 = team.team_scratch(1).get_shmem(league.scratch_bytes[1]);
    Padded mine{start_value(rules)};
    STIVA_DETAIL_NO_UNROLL
    for (unsigned rank = team.league_rank(); rank < static_cast<unsigned>(league.size);
         rank += league.teams) {
      rules.add(mine.value, TeamMember<Exec>(level_0, league.member_bytes(), league.scratch_bytes[0], level_1,
                                             league.scratch_bytes[1], static_cast<int>(rank), league.size));
      if (league.scratch_bytes[0] + league.scratch_bytes[1] > 0)
        team.team_barrier();  // the next rank reuses the scratch
    }
    if (!join_teams(team, mine)) return;
    once_per_team(team, [&] {
      rules.final(mine.value);
      addresses.store(mine.value);
      if (mailbox) mailbox.post(mine.value);
    });
  }

  /// The last team of each group to finish joins that group. True in the team that ends with the total.
  KOKKOS_FORCEINLINE_FUNCTION bool join_teams(const TeamMember<Exec>& team, Padded& mine) const {
    int level = 0, counter = 0;  // where this level starts; pointers would cost registers
    STIVA_DETAIL_NO_UNROLL
    for (int index = team.league_rank(), count = league.teams;;
         level += count, count = groups_of(count), counter += count) {
      team.team_reduce(Reducer{rules, mine});
      if (count == 1) return true;
      once_per_team(team, [&] { partials[level + index] = mine.value; });
      index /= league.fan_in;
      const int first = index * league.fan_in, end = Kokkos::min(first + league.fan_in, count);
      if (!is_last_team<true>(team, counters + counter + index, end - first)) return false;
      mine.value = start_value(rules);
      STIVA_DETAIL_NO_UNROLL
      for (int other = first + team.team_rank(); other < end; other += league.team_size)
        rules.join(mine.value, partials[level + other]);
    }
  }

  KOKKOS_FUNCTION int groups_of(int count) const { return (count + league.fan_in - 1) / league.fan_in; }
};

/// Reduces, or returns the obstacle and does nothing.
template <class Policy, class Functor, class... Results>
Obstacle reduce_teams_on_device(const std::string& label, const Policy& policy, const Functor& functor,
                                Results&... results) {
  using Exec = typename Policy::execution_space;
  using Chosen = Rules<typename Policy::work_tag, Functor, std::remove_const_t<Results>...>;
  using Value = typename Chosen::Value;
  const Exec& exec = policy.space();
  const Machine machine = machine_of(exec);
  const int team_size =
      policy.team_size() < 0 ? automatic_team_size(machine, policy, functor) : policy.team_size();
  if (team_size == 0) return "its scratch decides the size of its teams";
  League league = league_of(policy, functor, team_size);
  // Each team costs a join, and several waves let the device even out its load. An odd number spreads ranks
  // that are heavy at a regular stride.
  const int wave = machine.multiprocessors * machine.threads_per_multiprocessor /
                   std::max(team_size * league.vector_length, 64);
  league.teams = std::clamp<int>(league.size, 1, 2 * wave - 1);

  const auto delivery = delivery_of<Exec>(results...);
  using Kernel = LeagueKernel<Exec, Chosen, decltype(delivery.by_kernel)>;
  Kernel kernel{league, delivery.by_kernel, Chosen(functor, results...)};
  Kokkos::TeamPolicy<Exec, typename Policy::launch_bounds, LaunchHintFor<Kernel>> launch(
      exec, league.teams, team_size, league.vector_length);
  launch.set_scratch_size(0, Kokkos::PerTeam(league.launch_bytes()));
  launch.set_scratch_size(1, Kokkos::PerTeam(league.scratch_bytes[1]));
  // Kokkos' limit on a reduction's team is a power of two. A larger team goes to Kokkos, to get its error.
  constexpr std::size_t for_reductions = 4096;
  if (league.launch_bytes() + league.member_bytes() + for_reductions > machine.scratch_per_team ||
      std::cmp_greater(team_size,
                       std::bit_floor<unsigned>(launch.team_size_max(kernel, Kokkos::ParallelForTag()))))
    return "its teams or their scratch are too large for Stiva's kernel";

  return try_on_device(KernelEvent::Kind::Reduce, label, policy, functor, [&](auto& launcher) {
    if (league.teams > 1) {
      const int in_later_levels = 2 * kernel.groups_of(league.teams);
      kernel.counters = static_cast<unsigned*>(launcher.workspace.zeroed(in_later_levels * sizeof(unsigned)));
      kernel.partials =
          static_cast<Value*>(launcher.workspace.device((league.teams + in_later_levels) * sizeof(Value)));
    }
    if (delivery.waits) kernel.mailbox = Mailbox<Value>(launcher);
    prepare_for_teams(exec);
    launch_kernel(label, launch, kernel);
    if (delivery.waits) delivery.by_host.store(kernel.mailbox.wait(launcher, parallel_reduce_name));
  });
}

}  // namespace stiva::detail::reduction
