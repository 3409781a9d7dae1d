// SPDX-License-Identifier: Apache-2.0
// Locks in a kernel, against offsets that were worked out by hand. Both use the same memory and barriers.
#include <stiva/team_scratch.hpp>

#include "support/vectors.hpp"

namespace stiva::perf {
namespace {

using Teams = Kokkos::TeamPolicy<Exec>;
using Member = Teams::member_type;
using Column = TeamLock<Member>::View<double*>;

constexpr int columns = 100'000, levels = 72, per_stage = 4;

/// A stage has four temporaries, and each is made from the one before.
struct Stages {
  Kokkos::View<const double**, Kokkos::LayoutRight> in;
  Kokkos::View<double**, Kokkos::LayoutRight> out;
  int stages;

  KOKKOS_FORCEINLINE_FUNCTION void run(const Member& team, int stage, const Column (&t)[per_stage]) const {
    const int c = team.league_rank(), n = in.extent_int(1);
    const auto each_level = [&](const auto& work) {
      Kokkos::parallel_for(Kokkos::TeamVectorRange(team, n), work);
    };
    each_level([&](int k) { t[0](k) = in(c, k) + stage; });
    for (int i = 1; i < per_stage; ++i) {
      team.team_barrier();
      each_level([&](int k) { t[i](k) = t[i - 1](k) + t[i - 1](n - 1 - k); });
    }
    each_level([&](int k) { out(c, k) = (stage == 0 ? 0 : out(c, k)) + t[per_stage - 1](k); });
  }
};

struct WithLocks : Stages {
  TeamScratch<Exec> space;

  KOKKOS_FUNCTION void operator()(const Member& team) const {
    const int n = in.extent_int(1);
    TeamLock scratch(space, team);
    for (int stage = 0; stage < stages; ++stage) {
      TeamLock inner(scratch);
      run(team, stage,
          {inner.view<double*>(n), inner.view<double*>(n), inner.view<double*>(n), inner.view<double*>(n)});
    }
  }
};

template <int Level>
struct ByHand : Stages {
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    const std::size_t n = in.extent(1);
    auto* const memory =
        static_cast<double*>(team.team_scratch(Level).get_shmem(per_stage * n * sizeof(double)));
    for (int stage = 0; stage < stages; ++stage) {
      run(team, stage,
          {Column(memory, n), Column(memory + n, n), Column(memory + 2 * n, n), Column(memory + 3 * n, n)});
      team.team_barrier();
    }
  }
};

template <int Level>
void add_temporaries(int count) {
  add_benchmark(
      "team_locks/level_" + std::to_string(Level) + "/" + std::to_string(count) + "_temporaries/vs_by_hand",
      [=](benchmark::State& state) {
        constexpr std::size_t bytes = sizeof(double) * per_stage * levels,
                              size = std::size_t{columns} * levels;
        const Kokkos::View<double*> in = signs<double>(size), ours("ours", size), theirs("theirs", size);
        const auto into = [&](const Kokkos::View<double*>& out) {
          return Stages{decltype(Stages::in)(in.data(), columns, levels),
                        decltype(Stages::out)(out.data(), columns, levels), count / per_stage};
        };
        const Exec exec;
        const TeamScratch space(exec, "stages", bytes, Level);
        const Teams teams(exec, columns, on_gpu ? 96 : 1);
        const auto with_locks = [&](const Kokkos::View<double*>& out) {
          Kokkos::parallel_for("locks", space.policy(teams), WithLocks{into(out), space});
          exec.fence();
        };
        const auto by_hand = [&] {
          Kokkos::parallel_for("by hand", Teams(teams).set_scratch_size(Level, Kokkos::PerTeam(bytes)),
                               ByHand<Level>{into(theirs)});
          exec.fence();
        };
        compare(state, no_slower, [&] { with_locks(theirs); }, by_hand);
        by_hand();
        with_locks(ours);
        require(state, are_equal(ours, theirs) && space.peak() == bytes, "the results or the peak are wrong");
      },
      11);
}

const bool temporaries_added = [] {
  for (const int count : {8, 64}) {
    add_temporaries<1>(count);
    add_temporaries<0>(count);
  }
  return true;
}();

}  // namespace
}  // namespace stiva::perf
