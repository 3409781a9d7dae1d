// SPDX-License-Identifier: Apache-2.0

// One implicit step of vertical diffusion: a team solves a tridiagonal system for each column. Its functions
// take their own temporaries, so nobody adds up their sizes.

#include <cstdio>
#include <cstdlib>

#include <Kokkos_Core.hpp>

#include <stiva/parallel_reduce.hpp>
#include <stiva/team_scratch.hpp>
#include <stiva/usage.hpp>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Member = Kokkos::TeamPolicy<Exec>::member_type;
using Field = Kokkos::View<double**, Kokkos::LayoutRight>;
using Lock = stiva::TeamLock<Member>;
using Column = Lock::View<double*>;

constexpr int columns = 1000, levels = 72;

/// Row k is lower(k) * x(k - 1) + diagonal(k) * x(k) + upper(k) * x(k + 1) = right(k).
struct System {
  Column lower, diagonal, upper, right;
};

/// The Views belong to the caller's lock, and so outlive this call.
KOKKOS_FUNCTION System new_system(Lock& scratch) {
  return {scratch.view<double*>(levels), scratch.view<double*>(levels), scratch.view<double*>(levels),
          scratch.view<double*>(levels)};
}

template <class Work>
KOKKOS_FUNCTION void for_each_level(const Member& team, const Work& work) {
  Kokkos::parallel_for(Kokkos::TeamVectorRange(team, int{levels}), work);
  team.team_barrier();
}

/// Between levels k - 1 and k. Nothing crosses the ends.
KOKKOS_FUNCTION double diffusivity(int column, int k) {
  return k == 0 || k == levels ? 0 : 1 + (column + k) % 5;
}

KOKKOS_FUNCTION void assemble(Lock& outer, const Field& heat, int column, const System& system) {
  Lock scratch(outer);
  const Column at_face = scratch.view<double*>(levels);
  for_each_level(scratch.team(), [&](int k) { at_face(k) = diffusivity(column, k); });
  for_each_level(scratch.team(), [&](int k) {
    system.lower(k) = -at_face(k);
    system.upper(k) = -at_face((k + 1) % levels);
    system.diagonal(k) = 1 - system.lower(k) - system.upper(k);
    system.right(k) = heat(column, k);
  });
}  // the next lock lends at_face's memory again

/// Parallel cyclic reduction. Each round couples a row to rows twice as far away, until it stands alone.
KOKKOS_FUNCTION void solve(Lock& outer, System rows, const Field& heat, int column) {
  Lock scratch(outer);
  System next = new_system(scratch);
  for (int distance = 1; distance < levels; distance *= 2) {
    for_each_level(scratch.team(), [&](int k) {
      const int below = Kokkos::max(k - distance, 0), above = Kokkos::min(k + distance, levels - 1);
      const double down = rows.lower(k) / rows.diagonal(below), up = rows.upper(k) / rows.diagonal(above);
      next.lower(k) = -down * rows.lower(below);
      next.upper(k) = -up * rows.upper(above);
      next.diagonal(k) = rows.diagonal(k) - down * rows.upper(below) - up * rows.lower(above);
      next.right(k) = rows.right(k) - down * rows.right(below) - up * rows.right(above);
    });
    Kokkos::kokkos_swap(rows, next);
  }
  for_each_level(scratch.team(), [&](int k) { heat(column, k) = rows.right(k) / rows.diagonal(k); });
}

/// Returns the bytes that a team needs.
std::size_t diffuse(const Exec& exec, const Field& before, const Field& after) {
  const stiva::TeamScratch space(exec, "column work", 16 << 10);  // a generous guess
  Kokkos::parallel_for(
      "diffuse", space.policy(Kokkos::TeamPolicy(exec, columns, Kokkos::AUTO)),
      KOKKOS_LAMBDA(const Member& team) {
        stiva::TeamLock scratch(space, team);
        const System system = new_system(scratch);
        assemble(scratch, before, team.league_rank(), system);
        solve(scratch, system, after, team.league_rank());
      });
  return space.peak();
}

bool run(const Exec& exec) {
  const Field before("before", columns, levels), after("after", columns, levels);
  const Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2>> cells(exec, {0, 0}, {columns, levels});
  Kokkos::parallel_for("start", cells, KOKKOS_LAMBDA(int c, int k) { before(c, k) = (c + k * k) % 17; });
  const std::size_t peak = diffuse(exec, before, after);

  double residual = 0;
  stiva::parallel_reduce(
      "residual", cells,
      KOKKOS_LAMBDA(int c, int k, double& sum) {
        const double inflow =
            diffusivity(c, k) * (after(c, Kokkos::max(k - 1, 0)) - after(c, k)) +
            diffusivity(c, k + 1) * (after(c, Kokkos::min(k + 1, levels - 1)) - after(c, k));
        sum += Kokkos::abs(after(c, k) - before(c, k) - inflow) / (columns * levels);
      },
      residual);
  std::printf("mean residual %.1e, %zu bytes for each team\n", residual, peak);
  stiva::report_peak_usage();
  return residual < 1e-12 && peak == sizeof(double) * 8 * levels;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return run(Exec()) ? EXIT_SUCCESS : EXIT_FAILURE;
}
