// SPDX-License-Identifier: Apache-2.0
// stiva::parallel_reduce over a TeamPolicy, against Kokkos.
#include <array>
#include <cstdint>

#include <stiva/parallel_reduce.hpp>

#include "support/any_machine.hpp"
#include "support/streams.hpp"
#include "support/tools_log.hpp"
#include "support/views.hpp"

namespace stiva::test {
namespace {

template <class Exec, class... Properties>
using Teams = Kokkos::TeamPolicy<Exec, Properties...>;
template <class Exec>
using Member = typename Teams<Exec>::member_type;

/// Each thread adds what it knows of its place, and what the collectives and the scratch of its team give it.
template <class Exec>
struct Busy {
  int level;

  KOKKOS_FUNCTION void operator()(const Member<Exec>& team, std::int64_t& total) const {
    const int size = team.team_size(), thread = team.team_rank(), rank = team.league_rank();
    auto* const shared = static_cast<int*>(team.team_scratch(level).get_shmem(size * sizeof(int)));
    auto* const own = static_cast<int*>(team.thread_scratch(1 - level).get_shmem(2 * sizeof(int)));
    Kokkos::single(Kokkos::PerThread(team), [&] { shared[thread] = own[1] = rank % 1000 + 3 * thread; });
    team.team_barrier();
    int lanes = 0, row = 0, first = thread == 0 ? rank : -1;
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(team, 11), [&](int k, int& sum) { sum += k + own[1]; }, lanes);
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, size), [&](int k, int& sum) { sum += shared[k]; }, row);
    team.team_broadcast(first, 0);
    total +=
        std::int64_t{lanes} * (thread + 1) + row + first + shared[size - 1 - thread] + team.league_size();
    team.team_barrier();  // Kokkos' own reduction on a GPU gives the scratch to the next rank without one
  }
};

STIVA_BACKEND_SUITE(TeamReductions);

TYPED_TEST(TeamReductions, MatchKokkosWithAnyTeamsLanesAndScratch) {
  Random random(1);
  const TypeParam exec;
  for (int round = 0; round < 60 && !this->HasFailure(); ++round) {
    const auto league = static_cast<int>(any_length(random, longest_input<TypeParam>(100'000, 300)));
    const int lanes = is_device<TypeParam> ? one_of(random, {1, 1, 2, 8, 32}) : 1;
    const int most = is_device<TypeParam> ? 256 / lanes : exec.concurrency();
    const auto size = static_cast<int>(1 + any_length(random, most - 1));
    // Kokkos' own reduction on a GPU takes only whole warps.
    const int threads = is_device<TypeParam> ? (size * lanes + 63) / 64 * 64 / lanes : size;
    const Busy<TypeParam> busy{static_cast<int>(below(random, 2))};
    Teams<TypeParam> teams(exec, league, threads, lanes);
    teams.set_scratch_size(busy.level, Kokkos::PerTeam(threads * sizeof(int)));
    teams.set_scratch_size(1 - busy.level, Kokkos::PerThread(2 * sizeof(int)));

    std::int64_t ours = -1, theirs = -2;
    const Kokkos::View<std::int64_t, TypeParam> in_view("total");
    stiva::parallel_reduce("busy", teams, busy, ours);
    stiva::parallel_reduce(teams, busy, in_view);
    Kokkos::parallel_reduce("busy", teams, busy, theirs);
    SCOPED_TRACE(testing::PrintToString(std::array{league, threads, lanes, busy.level}));
    EXPECT_EQ(ours, theirs);
    EXPECT_EQ(value_of(in_view), theirs);
  }
}

struct WithSizes {};

template <class Exec>
struct Sizes {
  KOKKOS_FUNCTION void operator()(WithSizes /*tag*/, const Member<Exec>& team, int& ranks, int& least,
                                  int& most) const {
    Kokkos::single(Kokkos::PerTeam(team), [&] { ranks += team.league_rank() % 7; });
    least = Kokkos::min(least, team.team_size());
    most = Kokkos::max(most, team.team_size());
  }
};

TYPED_TEST(TeamReductions, TakeTagsReducersAndSeveralResultsAndNeverChooseLargerTeams) {
  for (const int league : {7, 70'000}) {
    const auto sizes = [&](const auto& reduce, const auto& team_size) {
      std::array<int, 3> found{};
      reduce("sizes", Teams<TypeParam, WithSizes>(league, team_size), Sizes<TypeParam>(), found[0],
             Kokkos::Min<int>(found[1]), Kokkos::Max<int>(found[2]));
      return found;
    };
    const auto kokkos = [](auto&&... arguments) { Kokkos::parallel_reduce(arguments...); };
    const auto ours = sizes(stiva::parallel_reduce, Kokkos::AUTO), theirs = sizes(kokkos, Kokkos::AUTO);
    EXPECT_THAT(ours, testing::ElementsAre(3 * league, ours[2], testing::Le(theirs[2])));
    const int asked = is_device<TypeParam> ? 96 : 1;
    EXPECT_THAT(sizes(stiva::parallel_reduce, asked), testing::ElementsAre(3 * league, asked, asked));
  }
}

/// Its own scratch, and a value that is no whole number of words.
template <class Exec>
struct Flags {
  struct value_type {
    std::uint8_t seen[3];
  };

  std::size_t team_shmem_size(int /*threads*/) const { return 4000; }
  KOKKOS_FUNCTION void init(value_type& value) const { value = {}; }
  KOKKOS_FUNCTION void join(value_type& to, const value_type& from) const {
    for (int k = 0; k < 3; ++k) to.seen[k] |= from.seen[k];
  }
  KOKKOS_FUNCTION void final(value_type& value) const { ++value.seen[0]; }
  KOKKOS_FUNCTION void operator()(const Member<Exec>& team, value_type& value) const {
    if (team.team_shmem().get_shmem(4000) != nullptr)
      value.seen[team.league_rank() % 3] |= 2 << team.league_rank() % 2;
  }
};

TYPED_TEST(TeamReductions, FollowTheFunctorsOwnMembers) {
  typename Flags<TypeParam>::value_type flags{};
  stiva::parallel_reduce(Teams<TypeParam>(5000, Kokkos::AUTO), Flags<TypeParam>(), flags);
  EXPECT_THAT(flags.seen, testing::ElementsAre(7, 6, 6));
}

template <class Exec>
struct Fractions {
  KOKKOS_FUNCTION void operator()(const Member<Exec>& team, double& sum) const {
    sum += 1.0 / (1 + team.league_rank() + team.team_rank());
  }
};

TYPED_TEST(TeamReductions, GiveTheSameBitsInEachRunAndShowToolsOneReduction) {
  const TypeParam exec = new_instance<TypeParam>();
  const Teams<TypeParam> teams(exec, 50'000, Kokkos::AUTO);
  double first = 0, again = 0;
  stiva::parallel_reduce("fractions", teams, Fractions<TypeParam>(), first);
  const ToolsLog log =
      log_tools([&] { stiva::parallel_reduce("fractions", teams, Fractions<TypeParam>(), again); });
  EXPECT_EQ(first, again);
  EXPECT_THAT(log.kernels, testing::ElementsAre("fractions"));
  EXPECT_THAT(log.kernel_kinds, testing::ElementsAre("reduce"));
  EXPECT_THAT(log.allocations, testing::IsEmpty());
}

}  // namespace
}  // namespace stiva::test
