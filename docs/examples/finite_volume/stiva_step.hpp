// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/stiva.hpp>

#include "scheme.hpp"

// The step of plain_step.hpp, ported. The kernels are the same: scratch Views convert to Field.
namespace finite_volume::pooled {

inline void rate_of(const Exec& exec, const Grid& grid, const Field& state, const Field& rate) {
  stiva::ScratchLock scratch(exec);
  const Fluxes flux{scratch.view<Field>("flux x", grid.nx + 1, grid.ny, grid.nz),
                    scratch.view<Field>("flux y", grid.nx, grid.ny + 1, grid.nz),
                    scratch.view<Field>("flux z", grid.nx, grid.ny, grid.nz + 1)};
  wrap_halo(exec, grid, state);
  compute_rate(exec, grid, state, flux, rate);
}

inline Monitors step(const Exec& exec, const Grid& grid, const Field& state) {
  stiva::ScratchLock scratch(exec);
  const Field rate = scratch.view<Field>("rate", grid.nx, grid.ny, grid.nz);
  const Field midpoint = scratch.view<Field>("midpoint", grid.nx + 2, grid.ny + 2, grid.nz + 2);
  rate_of(exec, grid, state, rate);
  advance(exec, grid, state, grid.time_step() / 2, rate, midpoint);
  rate_of(exec, grid, midpoint, rate);
  advance(exec, grid, state, grid.time_step(), rate, state);

  const auto cells = interior(grid, state);
  return {stiva::sum(exec, cells), stiva::max(exec, cells), stiva::norm2(exec, rate)};
}

}  // namespace finite_volume::pooled
