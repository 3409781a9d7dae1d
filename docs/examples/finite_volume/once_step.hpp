// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "plain_step.hpp"

// The step of plain_step.hpp with its temporaries made once, by hand: the usual cure without Stiva. The
// caller has to own them, and they hold their memory between steps.
namespace finite_volume::once {

class Step {
 public:
  static constexpr long allocations = 5;

  Step(const Exec& exec, const Grid& grid)
      : rate_(field(exec, "rate", grid.nx, grid.ny, grid.nz)),
        midpoint_(field(exec, "midpoint", grid.nx + 2, grid.ny + 2, grid.nz + 2)),
        flux_{field(exec, "flux x", grid.nx + 1, grid.ny, grid.nz),
              field(exec, "flux y", grid.nx, grid.ny + 1, grid.nz),
              field(exec, "flux z", grid.nx, grid.ny, grid.nz + 1)} {}

  Monitors operator()(const Exec& exec, const Grid& grid, const Field& state) const {
    update_rate(exec, grid, state);
    advance(exec, grid, state, grid.time_step() / 2, rate_, midpoint_);
    update_rate(exec, grid, midpoint_);
    advance(exec, grid, state, grid.time_step(), rate_, state);
    return plain::monitors(exec, grid, state, rate_);
  }

 private:
  static Field field(const Exec& exec, const std::string& label, int nx, int ny, int nz) {
    return Field(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, label), nx, ny, nz);
  }

  void update_rate(const Exec& exec, const Grid& grid, const Field& state) const {
    wrap_halo(exec, grid, state);
    compute_rate(exec, grid, state, flux_, rate_);
  }

  Field rate_;
  Field midpoint_;
  Fluxes flux_;
};

}  // namespace finite_volume::once
