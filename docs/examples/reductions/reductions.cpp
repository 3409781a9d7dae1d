// SPDX-License-Identifier: Apache-2.0
#include <cstdio>

#include <Kokkos_Core.hpp>

#include <stiva/reduce.hpp>

namespace {

bool run() {
  constexpr int n = 34;
  const Kokkos::DefaultExecutionSpace exec;
  const Kokkos::View<double***> u("u", n, n, n);
  Kokkos::deep_copy(exec, u, 1.0);
  Kokkos::deep_copy(exec, Kokkos::subview(u, 3, 4, 5), 9.0);

  const Kokkos::pair inner(1, n - 1);
  const auto interior = Kokkos::subview(u, inner, inner, inner);
  const double mass = stiva::sum(exec, interior);
  const auto [peak, where] = stiva::argmax(exec, interior);

  const Kokkos::View<double*> profile("profile", n - 2);
  stiva::sum(exec, interior, stiva::axes<0, 2>, profile);
  const Kokkos::View<double> heaviest("heaviest");
  stiva::max(exec, profile, heaviest);

  double energy = 0;
  stiva::parallel_reduce(
      "energy", Kokkos::MDRangePolicy<Kokkos::Rank<3>>(exec, {1, 1, 1}, {n - 1, n - 1, n - 1}),
      KOKKOS_LAMBDA(int i, int j, int k, double& total) { total += u(i, j, k) * u(i, j, k); }, energy);

  const Kokkos::View<double**> column_energy("column energy", n - 2, n - 2);
  stiva::parallel_reduce(
      "column energy", Kokkos::MDRangePolicy<Kokkos::Rank<3>>(exec, {1, 1, 1}, {n - 1, n - 1, n - 1}),
      stiva::axes<2>, KOKKOS_LAMBDA(int i, int j, int k, double& total) { total += u(i, j, k) * u(i, j, k); },
      column_energy);

  double heaviest_plane = 0;
  Kokkos::deep_copy(heaviest_plane, heaviest);
  std::printf("mass %g, energy %g, peak %g, heaviest plane %g\n", mass, energy, peak, heaviest_plane);
  return mass == 32 * 32 * 32 + 8 && energy == 32 * 32 * 32 + 80 && heaviest_plane == 32 * 32 + 8 &&
         stiva::sum(exec, column_energy) == energy && peak == 9 && where[0] == 2 && where[1] == 3 &&
         where[2] == 4;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return run() ? 0 : 1;
}
