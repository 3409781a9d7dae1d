// SPDX-License-Identifier: Apache-2.0
#include <stiva/team_scratch.hpp>

#include <algorithm>
#include <cstdint>
#include <sstream>
#include <stdexcept>

#include <stiva/parallel_reduce.hpp>
#include <stiva/usage.hpp>

#include "support/int_views.hpp"
#include "support/random.hpp"
#include "support/streams.hpp"
#include "support/tools_log.hpp"

namespace stiva::test {
namespace {

template <class Exec>
using Teams = Kokkos::TeamPolicy<Exec>;
template <class Exec>
using Member = typename Teams<Exec>::member_type;

/// With several threads and vector lanes, where the back end has them.
template <class Exec>
Teams<Exec> teams_of(int league, const Exec& exec = Exec()) {
  return {exec, league, is_device<Exec> ? 24 : std::min(exec.concurrency(), 2), is_device<Exec> ? 4 : 1};
}

template <class Team, class Row>
KOKKOS_FUNCTION void mark(const Team& team, const Row& row, int first) {
  Kokkos::parallel_for(Kokkos::TeamVectorRange(team, row.extent_int(0)), [&](int i) { row(i) = first + i; });
  team.team_barrier();
}

/// Every thread reads it all.
template <class Row>
KOKKOS_FUNCTION int errors_in(const Row& row, int first) {
  int errors = 0;
  for (int i = 0; i < row.extent_int(0); ++i) errors += row(i) != first + i ? 1 : 0;
  return errors;
}

/// Each lock marks a View of its own, makes two locks in turn inside, and then checks its marks.
template <class Exec>
struct Nest {
  static constexpr int depth = 3;
  TeamScratch<Exec> space;
  Kokkos::Array<int, depth + 1> lengths;  ///< by depth, in the last team; the others take less

  template <int Depth>
  KOKKOS_FUNCTION int errors_under(TeamLock<Member<Exec>>& lock) const {
    const Member<Exec>& team = lock.team();
    const int first = 1000 * Depth + team.league_rank();
    const auto row = lock.template view<int*>(lengths[Depth] * (team.league_rank() + 1) / team.league_size());
    mark(team, row, first);
    int errors = 0;
    if constexpr (Depth < depth) {
      for (int turn = 0; turn < 2; ++turn) {
        TeamLock inner(lock);
        errors += errors_under<Depth + 1>(inner);
      }
    }
    return errors + errors_in(row, first);
  }

  KOKKOS_FUNCTION void operator()(const Member<Exec>& team, int& errors) const {
    TeamLock scratch(space, team);
    errors += errors_under<0>(scratch);
  }
};

STIVA_BACKEND_SUITE(TeamLocks);

TYPED_TEST(TeamLocks, NestAndFindThePeakThatIsEnough) {
  Random random(1);
  const TypeParam exec;
  for (int round = 0; round < 20 && !this->HasFailure(); ++round) {
    Kokkos::Array<int, 4> lengths{};
    std::size_t needed = 0;
    for (int depth = 0; depth < 4; ++depth)
      needed += sizeof(int) * (lengths[depth] = static_cast<int>(below(random, 200)));
    const auto teams =
        teams_of<TypeParam>(static_cast<int>(between(random, 1, longest_input<TypeParam>(10'000, 20))));
    const TeamScratch generous(exec, "nest", 8000, round % 2);
    int errors = -1;
    Kokkos::parallel_reduce(generous.policy(teams), Nest<TypeParam>{generous, lengths}, errors);
    EXPECT_EQ(errors, 0);
    EXPECT_EQ(generous.peak(), needed);

    const TeamScratch exact(exec, "nest", generous.peak(), round % 2);
    stiva::parallel_reduce(exact.policy(teams), Nest<TypeParam>{exact, lengths}, errors);
    EXPECT_EQ(errors, 0);
    EXPECT_EQ(exact.peak(), needed);
  }
}

struct alignas(32) Wide {
  int value = 7;
};

template <class Exec>
struct Kinds {
  TeamScratch<Exec> space;

  KOKKOS_FUNCTION void operator()(const Member<Exec>& team, int& errors) const {
    TeamLock scratch(space, team);
    const char* start = nullptr;
    {
      TeamLock dirty(scratch);
      const auto all = dirty.template view<int*>(75);
      mark(team, all, 1);
      start = reinterpret_cast<const char*>(all.data());
    }
    const auto expect = [&](bool holds) { errors += holds ? 0 : 1; };
    const auto offset_of = [&](const auto& view) {
      return reinterpret_cast<const char*>(view.data()) - start;
    };
    const auto letter = scratch.template zeros<char>();
    expect(offset_of(letter) == 0 && letter() == 0);
    const auto left = scratch.template zeros<double* [3], Kokkos::LayoutLeft>(2);
    expect(offset_of(left) == 8 && left.stride(1) == 2 && left(1, 2) == 0);
    const auto strided =
        scratch.template zeros<short**, Kokkos::LayoutStride>(Kokkos::LayoutStride(2, 10, 3, 2));
    expect(offset_of(strided) == 56 && strided(1, 2) == 0);
    const auto wide = scratch.template zeros<Wide*>(2);
    expect(offset_of(wide) == 96 && reinterpret_cast<std::uintptr_t>(wide.data()) % 32 == 0 &&
           wide(1).value == 7);
    expect(scratch.template view<float**>(0, 1 << 30).size() == 0);
    const auto cube = scratch.template zeros<Kokkos::complex<double>***>(2, 3, 2);
    expect(offset_of(cube) == 160 && cube(1, 2, 1) == 0.0);
  }
};

TYPED_TEST(TeamLocks, LendAnyRankLayoutAndValueAlignedAndZeroed) {
  const TeamScratch space(TypeParam(), "kinds", 1000);
  int errors = -1;
  Kokkos::parallel_reduce(space.policy(teams_of<TypeParam>(50)), Kinds<TypeParam>{space}, errors);
  EXPECT_EQ(errors, 0);
  EXPECT_EQ(space.peak(), 160U + 12 * 16);
}

/// Kokkos' own scratch is taken before, between and during locks, and two rooms share the kernel.
template <class Exec>
struct Beside {
  static constexpr int length = 16;
  TeamScratch<Exec> space, other;
  int level;

  KOKKOS_FUNCTION void operator()(const Member<Exec>& team, int& errors) const {
    using Row = typename TeamLock<Member<Exec>>::template View<int*>;
    const auto own = [&](int first) {
      Row row(static_cast<int*>(team.team_scratch(level).get_shmem(length * sizeof(int))), length);
      mark(team, row, first);
      return row;
    };
    const auto lend = [&](auto& lock, int first) {
      Row row = lock.template view<int*>(length);
      mark(team, row, first);
      return row;
    };
    const Row before = own(100);
    for (int turn = 0; turn < 3; ++turn) {
      TeamLock first(space, team);
      TeamLock second(other, team);
      const Row one = lend(first, 200), two = lend(second, 300);
      errors += errors_in(one, 200) + errors_in(two, 300);
    }
    const Row between = own(400);
    Row during;
    {
      TeamLock last(space, team);
      const Row lent = lend(last, 500);
      during = own(600);
      errors += errors_in(lent, 500);
    }
    const Row after = own(700);
    errors +=
        errors_in(before, 100) + errors_in(between, 400) + errors_in(during, 600) + errors_in(after, 700);
  }
};

TYPED_TEST(TeamLocks, ShareAKernelWithItsOwnScratchAndWithEachOther) {
  constexpr std::size_t bytes = Beside<TypeParam>::length * sizeof(int);
  for (int levels = 0; levels < 4; ++levels) {
    const TeamScratch space(TypeParam(), "first", bytes, levels % 2), other(TypeParam(), "second", bytes);
    const auto teams = teams_of<TypeParam>(300).set_scratch_size(levels / 2, Kokkos::PerTeam(4 * bytes));
    int errors = -1;
    Kokkos::parallel_reduce(other.policy(space.policy(teams)), Beside<TypeParam>{space, other, levels / 2},
                            errors);
    EXPECT_EQ(errors, 0) << levels;
  }
}

/// Counts the numbers, in memory that an earlier lock has zeroed.
template <class Exec>
struct Stale {
  TeamScratch<Exec> space;

  KOKKOS_FUNCTION void operator()(const Member<Exec>& team, int& numbers) const {
    TeamLock scratch(space, team);
    {
      TeamLock earlier(scratch);
      static_cast<void>(earlier.template zeros<double*>(2));
    }
    const auto again = scratch.template view<float*>(4);
    const auto fresh = scratch.template view<double*>(4);
    for (int i = 0; i < 4; ++i) numbers += Kokkos::isnan(again(i)) && Kokkos::isnan(fresh(i)) ? 0 : 1;
  }
};

TYPED_TEST(TeamLocks, PoisonNewViewsWhenChecking) {
  if (!is_checking()) GTEST_SKIP() << "needs STIVA_CHECK=1";
  const TeamScratch space(TypeParam(), "stale", 48);
  int numbers = -1;
  Kokkos::parallel_reduce(space.policy(teams_of<TypeParam>(30)), Stale<TypeParam>{space}, numbers);
  EXPECT_EQ(numbers, 0);
}

enum class Step { Take, TakeFromOuter, EndOuterFirst };

template <class Exec>
struct Steps {
  TeamScratch<Exec> space;
  Step step;
  std::int64_t rows, columns = 1;

  KOKKOS_FUNCTION void operator()(const Member<Exec>& team) const {
    using Lock = TeamLock<Member<Exec>>;
    Lock scratch(space, team);
    if (step == Step::EndOuterFirst) {
      alignas(Lock) char memory[sizeof(Lock)];
      Lock outer(scratch);
      new (memory) Lock(outer);
      return;
    }
    Lock inner(scratch);
    static_cast<void>((step == Step::Take ? inner : scratch).template view<double**>(rows, columns));
  }
};

template <class Exec>
void run(const Teams<Exec>& teams, const Steps<Exec>& steps) {
  Kokkos::parallel_for("steps", teams, steps);
  Kokkos::fence();
}

TYPED_TEST(TeamLocks, AreReportedByLabel) {
  const std::string label = std::string("\x1b columns on ") + TypeParam::name();
  for (const int rows : {100, 3}) {
    const TeamScratch space(TypeParam(), label, std::size_t{20} * rows);
    run(space.policy(teams_of<TypeParam>(4)), {space, Step::Take, rows});
    EXPECT_EQ(space.peak(), 8U * rows);
  }
  EXPECT_THAT(team_scratch_usage(), testing::Contains(TeamScratchUsage{label, 2000, 800}));
  std::ostringstream report;
  report_peak_usage(report);
  EXPECT_THAT(report.str(), testing::ContainsRegex(label.substr(1) + " +1.95 KiB +800 B +800\n"));
  EXPECT_THAT(report.str(), testing::Not(testing::HasSubstr("\x1b")));
}

TYPED_TEST(TeamLocks, NeitherAllocateNorWaitOnceWarm) {
  const TypeParam exec = new_instance<TypeParam>();
  const auto step = [&] {
    const TeamScratch space(exec, "warm", 80);
    Kokkos::parallel_for("steps", space.policy(teams_of(4, exec)), Steps<TypeParam>{space, Step::Take, 10});
  };
  step();
  const ToolsLog log = log_tools(step);
  exec.fence();
  EXPECT_THAT(log.allocations, testing::IsEmpty());
  EXPECT_THAT(log.fences, testing::IsEmpty());
}

TYPED_TEST(TeamLocks, RefuseALevelASizeOrAnInstanceThatCannotServe) {
  const TypeParam exec;
  EXPECT_THAT([&] { return TeamScratch(exec, "work", 8, 2); },
              throws<std::invalid_argument>("\"work\"", "level is 2"));
  EXPECT_THAT([&] { return TeamScratch(exec, "work", std::size_t{1} << 40); },
              throws<std::invalid_argument>("\"work\"", "at level 1, and not 1099511627776"));
  if (is_device<TypeParam>) {
    EXPECT_THAT([&] { return TeamScratch(exec, "work", 8).policy(teams_of(1, new_instance<TypeParam>())); },
                throws<std::invalid_argument>("instance"));
  }
}

STIVA_BACKEND_SUITE(TeamLocksDeathTest);

TYPED_TEST(TeamLocksDeathTest, NameEachMistake) {
  const TeamScratch space(TypeParam(), "work", 80);
  const auto teams = space.policy(teams_of<TypeParam>(1));
  EXPECT_DEATH(run(teams, {space, Step::Take, 11}),
               "stiva::TeamScratch \"work\": a team needs 88 bytes, and has 80");
  EXPECT_DEATH(run(teams, {space, Step::Take, std::int64_t{1} << 32, std::int64_t{1} << 32}), "and has 80");
  EXPECT_DEATH(run(teams, {space, Step::Take, -2}), "a View has an extent of -2");
  EXPECT_DEATH(run(teams, {space, Step::TakeFromOuter, 1}), "depth 0 was used while one inside it lives");
  EXPECT_DEATH(run(teams, {space, Step::EndOuterFirst, 1}), "depth 1 ended before the one inside it");
  EXPECT_DEATH(run(teams, {TeamScratch(TypeParam(), "other", 1 << 20), Step::Take, 1}),
               "launch with its policy");
}

}  // namespace
}  // namespace stiva::test
