// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cmath>
#include <string>

#include "scheme.hpp"

// A time step as plain Kokkos has it. stiva_step.hpp is the same step after the port.
namespace finite_volume::plain {

inline long allocations = 0;

inline Field temporary(const Exec& exec, const std::string& label, int nx, int ny, int nz) {
  ++allocations;
  return Field(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, label), nx, ny, nz);
}

inline void rate_of(const Exec& exec, const Grid& grid, const Field& state, const Field& rate) {
  const Fluxes flux{temporary(exec, "flux x", grid.nx + 1, grid.ny, grid.nz),
                    temporary(exec, "flux y", grid.nx, grid.ny + 1, grid.nz),
                    temporary(exec, "flux z", grid.nx, grid.ny, grid.nz + 1)};
  wrap_halo(exec, grid, state);
  compute_rate(exec, grid, state, flux, rate);
}

inline Monitors monitors(const Exec& exec, const Grid& grid, const Field& state, const Field& rate) {
  double total = 0, largest = 0, squares = 0;
  Kokkos::parallel_reduce(
      "total", grid.cells(exec),
      KOKKOS_LAMBDA(int i, int j, int k, double& sum) { sum += state(i + 1, j + 1, k + 1); }, total);
  Kokkos::parallel_reduce(
      "largest", grid.cells(exec),
      KOKKOS_LAMBDA(int i, int j, int k, double& most) {
        most = Kokkos::max(most, state(i + 1, j + 1, k + 1));
      },
      Kokkos::Max<double>(largest));
  Kokkos::parallel_reduce(
      "residual", grid.cells(exec),
      KOKKOS_LAMBDA(int i, int j, int k, double& sum) { sum += rate(i, j, k) * rate(i, j, k); }, squares);
  return {total, largest, std::sqrt(squares)};
}

inline Monitors step(const Exec& exec, const Grid& grid, const Field& state) {
  const Field rate = temporary(exec, "rate", grid.nx, grid.ny, grid.nz);
  const Field midpoint = temporary(exec, "midpoint", grid.nx + 2, grid.ny + 2, grid.nz + 2);
  rate_of(exec, grid, state, rate);
  advance(exec, grid, state, grid.time_step() / 2, rate, midpoint);
  rate_of(exec, grid, midpoint, rate);
  advance(exec, grid, state, grid.time_step(), rate, state);
  return monitors(exec, grid, state, rate);
}

}  // namespace finite_volume::plain
