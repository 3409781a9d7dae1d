// SPDX-License-Identifier: Apache-2.0

// The finite-volume solver on a ring of slabs, one a rank. Its totals have the same bits on any number of
// ranks and threads.

#include <cmath>
#include <cstdio>
#include <cstdlib>

#include <mpi.h>

#include <stiva/buffer.hpp>
#include <stiva/mpi.hpp>
#include <stiva/scratch.hpp>

#include "../finite_volume/scheme.hpp"

namespace finite_volume {
namespace {

constexpr int cells = 26;
constexpr int steps = 20;

struct Slab {
  MPI_Comm comm;
  int below, above;  // ranks
  Grid grid;
};

Slab slab_of(MPI_Comm comm, int rank, int ranks) {
  const int first = cells * rank / ranks, end = cells * (rank + 1) / ranks;
  return {comm, (rank + ranks - 1) % ranks, (rank + 1) % ranks, Grid(cells, first, end - first)};
}

/// Fills the halo's bottom and top from the neighbours. Pinned memory suits any MPI, GPU-aware or not.
void exchange_halo(const Exec& exec, const Slab& slab, const Field& state) {
  const Grid grid = slab.grid;
  const auto out =
      stiva::make_pinned_buffer<double***, Kokkos::LayoutRight>(exec, "halo out", 2, grid.nx, grid.ny);
  const auto in =
      stiva::make_pinned_buffer<double***, Kokkos::LayoutRight>(exec, "halo in", 2, grid.nx, grid.ny);
  const auto sent = out.view(), received = in.view();
  const Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2>> plane(exec, {0, 0}, {grid.nx, grid.ny});

  Kokkos::parallel_for(
      "pack", plane, KOKKOS_LAMBDA(int i, int j) {
        sent(0, i, j) = state(i + 1, j + 1, 1);
        sent(1, i, j) = state(i + 1, j + 1, grid.nz);
      });
  exec.fence("halo is packed");
  const int count = grid.nx * grid.ny;
  MPI_Sendrecv(&sent(0, 0, 0), count, MPI_DOUBLE, slab.below, 0, &received(1, 0, 0), count, MPI_DOUBLE,
               slab.above, 0, slab.comm, MPI_STATUS_IGNORE);
  MPI_Sendrecv(&sent(1, 0, 0), count, MPI_DOUBLE, slab.above, 1, &received(0, 0, 0), count, MPI_DOUBLE,
               slab.below, 1, slab.comm, MPI_STATUS_IGNORE);
  Kokkos::parallel_for(
      "unpack", plane, KOKKOS_LAMBDA(int i, int j) {
        state(i + 1, j + 1, 0) = received(0, i, j);
        state(i + 1, j + 1, grid.nz + 1) = received(1, i, j);
      });
}  // no fence: the buffers are lent again only after the unpacking is done

void rate_of(const Exec& exec, const Slab& slab, const Field& state, const Field& rate) {
  const Grid& grid = slab.grid;
  stiva::ScratchLock scratch(exec);
  const Fluxes flux{scratch.view<Field>("flux x", grid.nx + 1, grid.ny, grid.nz),
                    scratch.view<Field>("flux y", grid.nx, grid.ny + 1, grid.nz),
                    scratch.view<Field>("flux z", grid.nx, grid.ny, grid.nz + 1)};
  wrap_halo(exec, grid, state);
  exchange_halo(exec, slab, state);
  compute_rate(exec, grid, state, flux, rate);
}

void step(const Exec& exec, const Slab& slab, const Field& state) {
  const Grid& grid = slab.grid;
  stiva::ScratchLock scratch(exec);
  const Field rate = scratch.view<Field>("rate", grid.nx, grid.ny, grid.nz);
  const Field midpoint = scratch.like("midpoint", state);
  rate_of(exec, slab, state, rate);
  advance(exec, grid, state, grid.time_step() / 2, rate, midpoint);
  rate_of(exec, slab, midpoint, rate);
  advance(exec, grid, state, grid.time_step(), rate, state);
}

bool run(MPI_Comm comm) {
  int rank = 0, ranks = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &ranks);
  if (ranks > cells) {
    if (rank == 0) std::fprintf(stderr, "There are only %d planes to share among %d ranks.\n", cells, ranks);
    return false;
  }
  const Exec exec;
  const Slab slab = slab_of(comm, rank, ranks);
  const Grid& grid = slab.grid;
  const Field state = initial_state(exec, grid);
  for (int i = 0; i < steps; ++i) step(exec, slab, state);

  const auto own_cells = interior(grid, state);
  const double total = stiva::mpi::exact_sum(exec, own_cells, comm);
  const double energy = stiva::mpi::exact_dot(exec, own_cells, own_cells, comm);
  if (rank == 0) std::printf("total %a, energy %a\n", total, energy);
  stiva::mpi::report_peak_usage(comm);

  const double time = steps * grid.time_step();
  stiva::ExactAccumulator squares;
  squares += squared_error(exec, grid, state, time);
  const double error = std::sqrt(stiva::mpi::allreduce(squares, comm).value());
  return error < error_bound(grid, time) && std::abs(total * grid.cell_volume() - 1) < 1e-14;
}

}  // namespace
}  // namespace finite_volume

int main(int argc, char** argv) {
  int thread_support = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_support);
  Kokkos::initialize(argc, argv);
  const bool is_right = finite_volume::run(MPI_COMM_WORLD);
  Kokkos::finalize();
  MPI_Finalize();
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
