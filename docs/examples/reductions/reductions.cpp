// SPDX-License-Identifier: Apache-2.0
#include <cmath>
#include <cstdio>

#include <Kokkos_Core.hpp>

#include <stiva/reduce.hpp>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Field = Kokkos::View<double***>;
using Vector = Kokkos::View<double*>;
using Points = Kokkos::MDRangePolicy<Kokkos::Rank<3>>;

constexpr int n = 34;  // points a side, with a halo of one

/// Writes the mass of each plane to `profile`, and returns the peak's share of the whole.
double peak_share(const Exec& exec, const Field& u, const Vector& profile) {
  const Kokkos::pair inner(1, n - 1);
  const auto interior = Kokkos::subview(u, inner, inner, inner);
  stiva::sum(exec, interior, stiva::axes<0, 2>, profile);  // does not wait
  return stiva::max(exec, interior) / stiva::sum(exec, profile);
}

double energy_of(const Field& u, const Points& points) {
  double energy = 0;
  stiva::parallel_reduce(
      "energy", points, KOKKOS_LAMBDA(int i, int j, int k, double& sum) { sum += u(i, j, k) * u(i, j, k); },
      energy);
  return energy;
}

void sum_columns(const Field& u, const Points& points, const Kokkos::View<double**>& column_mass) {
  stiva::parallel_reduce(
      "columns", points, stiva::axes<2>,
      KOKKOS_LAMBDA(int i, int j, int k, double& sum) { sum += u(i, j, k); }, column_mass);
}

bool run() {
  const Exec exec;
  const Field u("u", n, n, n);
  Kokkos::deep_copy(exec, u, 1.0);
  Kokkos::deep_copy(exec, Kokkos::subview(u, 3, 4, 5), 9.0);
  constexpr double mass = 32 * 32 * 32 + 8;

  const Vector profile("profile", n - 2);
  const double share = peak_share(exec, u, profile);
  const auto [plane_mass, plane] = stiva::argmax(exec, profile);

  const Points interior(exec, {1, 1, 1}, {n - 1, n - 1, n - 1});
  const double energy = energy_of(u, interior);
  const Kokkos::View<double**> column_mass("column mass", n - 2, n - 2);
  sum_columns(u, interior, column_mass);

  std::printf("peak's share %g, heaviest plane %g, energy %g\n", share, plane_mass, energy);
  return std::abs(share * mass - 9) < 1e-12 && plane_mass == 32 * 32 + 8 && plane == 3 &&
         energy == mass + 72 && stiva::sum(exec, column_mass) == mass;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return run() ? 0 : 1;
}
