// SPDX-License-Identifier: Apache-2.0
// Steps of a particle-in-cell code in one dimension. Particles drift and are lost at the walls; the rest are
// compacted, binned by cell, and deposited on the nodes.

#include <cmath>
#include <cstdio>

#include <stiva/stiva.hpp>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Range = Kokkos::RangePolicy<Exec>;
using Reals = Kokkos::View<double*>;
using Integers = Kokkos::View<int*>;

constexpr int cells = 64;

struct Particles {
  Reals position, velocity, charge;

  Particles(const Exec& exec, int count)
      : position(stiva::pooled_view<Reals>(exec, "position", count)),
        velocity(stiva::pooled_view<Reals>(exec, "velocity", count)),
        charge(stiva::pooled_view<Reals>(exec, "charge", count)) {}

  int count() const { return position.extent_int(0); }
};

Particles load(const Exec& exec, int count) {
  Particles p(exec, count);
  Kokkos::parallel_for(
      "load", Range(exec, 0, count), KOKKOS_LAMBDA(int i) {
        p.position(i) = cells * (i + 0.5) / count;
        p.velocity(i) = Kokkos::sin(i);
        p.charge(i) = 1 + 0.5 * Kokkos::cos(i);
      });
  return p;
}

/// Lists the particles that are between the walls in `inside`, and returns their number.
int compact(const Exec& exec, const Particles& p, const Integers& inside) {
  int survivors = 0;
  stiva::parallel_scan(
      "compact", Range(exec, 0, p.count()),
      KOKKOS_LAMBDA(int i, int& place, bool is_final) {
        if (p.position(i) < 0 || p.position(i) >= cells) return;
        if (is_final) inside(place) = i;
        ++place;
      },
      survivors);
  return survivors;
}

/// Moves the particles, adds the charge of those that leave to `wall`, and returns the others by cell.
Particles advance(const Exec& exec, const Particles& p, const Integers& offsets, double& wall) {
  const stiva::ScratchLock scratch(exec);
  const Integers inside = scratch.view<int*>("inside", p.count());
  double lost = 0;
  stiva::parallel_reduce(
      "push", Range(exec, 0, p.count()),
      KOKKOS_LAMBDA(int i, double& charge) {
        const double x = p.position(i) += p.velocity(i);
        if (x < 0 || x >= cells) charge += p.charge(i);
      },
      lost);
  wall += lost;

  const int survivors = compact(exec, p, inside);

  const Integers counts = scratch.zeros<int*>("counts", cells);
  stiva::scatter_add(
      "count", Range(exec, 0, survivors),
      KOKKOS_LAMBDA(int k, stiva::Scatter<int>& into) {
        into.add(static_cast<int>(p.position(inside(k))), 1);
      },
      counts);
  stiva::parallel_scan(
      "offsets", Range(exec, 0, cells), KOKKOS_LAMBDA(int cell, int& end, bool is_final) {
        end += counts(cell);
        if (is_final) offsets(cell + 1) = end;
      });

  Particles binned(exec, survivors);
  Kokkos::parallel_for(
      "bin", Range(exec, 0, survivors), KOKKOS_LAMBDA(int k) {
        const int i = inside(k), cell = static_cast<int>(p.position(i));
        const int place = offsets(cell + 1) - Kokkos::atomic_fetch_sub(&counts(cell), 1);
        binned.position(place) = p.position(i);
        binned.velocity(place) = p.velocity(i);
        binned.charge(place) = p.charge(i);
      });
  return binned;
}

void deposit(const Exec& exec, const Particles& p, const Reals& nodes) {
  stiva::deep_copy(exec, nodes, 0);
  stiva::scatter_add(
      "deposit", Range(exec, 0, p.count()),
      KOKKOS_LAMBDA(int i, stiva::Scatter<double>& into) {
        const int cell = static_cast<int>(p.position(i));
        const double right = p.position(i) - cell;
        into.add(cell, (1 - right) * p.charge(i));
        into.add(cell + 1, right * p.charge(i));
      },
      nodes);
}

/// The greatest difference between the charges of the cells, found from the bins and from each particle's
/// cell.
double binning_error(const Exec& exec, const Particles& p, const Integers& offsets) {
  const stiva::ScratchLock scratch(exec);
  const Integers cell = scratch.view<int*>("cell", p.count());
  const Reals by_bin = scratch.view<double*>("by bin", cells),
              by_cell = scratch.view<double*>("by cell", cells);
  stiva::deep_copy(exec, cell, p.position);

  stiva::sum(exec, p.charge, stiva::segments(offsets), by_bin);
  stiva::sum(exec, p.charge, stiva::by_key(cell), by_cell);

  Kokkos::parallel_for("compare", Range(exec, 0, cells), KOKKOS_LAMBDA(int c) { by_bin(c) -= by_cell(c); });
  return stiva::norm_inf(exec, by_bin);
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  const Integers offsets("offsets", cells + 1);
  const Reals nodes("nodes", cells + 1);
  Particles particles = load(exec, 200'000);
  const double initial = stiva::sum(exec, particles.charge);

  double wall = 0;
  for (int step = 1; step <= 5; ++step) {
    particles = advance(exec, particles, offsets, wall);
    deposit(exec, particles, nodes);
    const double error =
        std::abs(stiva::sum(exec, nodes) + wall - initial) + binning_error(exec, particles, offsets);
    std::printf("step %d: %d particles, %.1f on the walls, relative error in charge %.1e\n", step,
                particles.count(), wall, error / initial);
    if (!(error < 1e-11 * initial)) return 1;
  }
  return wall > 0 ? 0 : 1;
}
