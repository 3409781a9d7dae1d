// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <Kokkos_Core.hpp>

// Advection and diffusion of a scalar in the periodic unit cube: central fluxes, second order in space.
// A state has one layer of halo cells around the interior; fluxes and rates have none.
namespace finite_volume {

using Exec = Kokkos::DefaultExecutionSpace;
using Field = Kokkos::View<double***>;
using ConstField = Kokkos::View<const double***>;
using Box = Kokkos::MDRangePolicy<Exec, Kokkos::Rank<3>, Kokkos::IndexType<int>>;

inline constexpr double velocity_x = 1.0, velocity_y = 0.5, velocity_z = -0.25;
inline constexpr double speed_sum = velocity_x + velocity_y - velocity_z;
inline constexpr double diffusivity = 0.01;
inline constexpr double wave_number = 2 * Kokkos::numbers::pi;

/// The cube's cells, or a slab of them that starts at the plane first_z.
struct Grid {
  explicit Grid(int cells) : Grid(cells, 0, cells) {}
  Grid(int cells, int first_plane, int planes)
      : nx(cells), ny(cells), nz(planes), first_z(first_plane), width(1.0 / cells) {}

  double time_step() const { return 0.5 / (speed_sum / width + 6 * diffusivity / (width * width)); }
  double cell_volume() const { return width * width * width; }
  Box cells(const Exec& exec) const { return {exec, {0, 0, 0}, {nx, ny, nz}}; }

  int nx, ny, nz, first_z;
  double width;
};

/// A wave that drifts and decays about a mean of 1.
KOKKOS_INLINE_FUNCTION double analytic_solution(const Grid& grid, int i, int j, int k, double time) {
  const double x = (i + 0.5) * grid.width - velocity_x * time;
  const double y = (j + 0.5) * grid.width - velocity_y * time;
  const double z = (k + grid.first_z + 0.5) * grid.width - velocity_z * time;
  return 1 + Kokkos::exp(-3 * diffusivity * wave_number * wave_number * time) * Kokkos::sin(wave_number * x) *
                 Kokkos::sin(wave_number * y) * Kokkos::sin(wave_number * z);
}

/// What the scheme's truncation may add up to by `time`, as a root mean square.
inline double error_bound(const Grid& grid, double time) {
  const double phase_a_cell = wave_number * grid.width;
  return 0.1 * phase_a_cell * phase_a_cell * wave_number * speed_sum * time + 1e-12;
}

inline auto interior(const Grid& grid, const ConstField& state) {
  return Kokkos::subview(state, Kokkos::pair(1, grid.nx + 1), Kokkos::pair(1, grid.ny + 1),
                         Kokkos::pair(1, grid.nz + 1));
}

inline Field initial_state(const Exec& exec, const Grid& grid) {
  const Field state(Kokkos::view_alloc(exec, "state"), grid.nx + 2, grid.ny + 2, grid.nz + 2);
  Kokkos::parallel_for(
      "initial state", grid.cells(exec), KOKKOS_LAMBDA(int i, int j, int k) {
        state(i + 1, j + 1, k + 1) = analytic_solution(grid, i, j, k, 0);
      });
  return state;
}

/// Fills the six faces of the halo from the opposite side. The scheme reads no edge or corner.
inline void wrap_halo(const Exec& exec, const Grid& grid, const Field& state) {
  const int side = Kokkos::max({grid.nx, grid.ny, grid.nz});
  Kokkos::parallel_for(
      "wrap halo",
      Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2>, Kokkos::IndexType<int>>(exec, {1, 1},
                                                                           {side + 1, side + 1}),
      KOKKOS_LAMBDA(int a, int b) {
        if (a <= grid.ny && b <= grid.nz) {
          state(0, a, b) = state(grid.nx, a, b);
          state(grid.nx + 1, a, b) = state(1, a, b);
        }
        if (a <= grid.nx && b <= grid.nz) {
          state(a, 0, b) = state(a, grid.ny, b);
          state(a, grid.ny + 1, b) = state(a, 1, b);
        }
        if (a <= grid.nx && b <= grid.ny) {
          state(a, b, 0) = state(a, b, grid.nz);
          state(a, b, grid.nz + 1) = state(a, b, 1);
        }
      });
}

/// Through the faces across each axis; each has one more face than cells along its own axis.
struct Fluxes {
  Field x, y, z;
};

KOKKOS_INLINE_FUNCTION double face_flux(double before, double after, double velocity, double conductance) {
  return 0.5 * velocity * (before + after) - conductance * (after - before);
}

/// The rate of change of each cell of a state whose halo is filled.
inline void compute_rate(const Exec& exec, const Grid& grid, const ConstField& state, const Fluxes& flux,
                         const Field& rate) {
  const double per_width = 1 / grid.width;
  const double conductance = diffusivity * per_width;
  Kokkos::parallel_for(
      "fluxes", Box(exec, {0, 0, 0}, {grid.nx + 1, grid.ny + 1, grid.nz + 1}),
      KOKKOS_LAMBDA(int i, int j, int k) {
        if (j < grid.ny && k < grid.nz)
          flux.x(i, j, k) =
              face_flux(state(i, j + 1, k + 1), state(i + 1, j + 1, k + 1), velocity_x, conductance);
        if (i < grid.nx && k < grid.nz)
          flux.y(i, j, k) =
              face_flux(state(i + 1, j, k + 1), state(i + 1, j + 1, k + 1), velocity_y, conductance);
        if (i < grid.nx && j < grid.ny)
          flux.z(i, j, k) =
              face_flux(state(i + 1, j + 1, k), state(i + 1, j + 1, k + 1), velocity_z, conductance);
      });
  Kokkos::parallel_for(
      "divergence", grid.cells(exec), KOKKOS_LAMBDA(int i, int j, int k) {
        rate(i, j, k) = per_width * (flux.x(i, j, k) - flux.x(i + 1, j, k) + flux.y(i, j, k) -
                                     flux.y(i, j + 1, k) + flux.z(i, j, k) - flux.z(i, j, k + 1));
      });
}

/// result = start + time * rate, in the interior. Two of these make a step of the midpoint rule.
inline void advance(const Exec& exec, const Grid& grid, const ConstField& start, double time,
                    const ConstField& rate, const Field& result) {
  Kokkos::parallel_for(
      "advance", grid.cells(exec), KOKKOS_LAMBDA(int i, int j, int k) {
        result(i + 1, j + 1, k + 1) = start(i + 1, j + 1, k + 1) + time * rate(i, j, k);
      });
}

/// The integral of the squared error over the grid's cells.
inline double squared_error(const Exec& exec, const Grid& grid, const ConstField& state, double time) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "error", grid.cells(exec),
      KOKKOS_LAMBDA(int i, int j, int k, double& part) {
        const double error = state(i + 1, j + 1, k + 1) - analytic_solution(grid, i, j, k, time);
        part += error * error;
      },
      sum);
  return sum * grid.cell_volume();
}

/// What a step reports.
struct Monitors {
  double total;     ///< of the cells' values; conserved
  double largest;   ///< value
  double residual;  ///< the 2-norm of the rate
};

}  // namespace finite_volume
