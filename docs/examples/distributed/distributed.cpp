// SPDX-License-Identifier: Apache-2.0

// The finite-volume solver on a ring of slabs, one a rank. Its totals have the same bits on any number of
// ranks and threads.

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include <mpi.h>

#include <stiva/buffer.hpp>
#include <stiva/copy_batch.hpp>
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

/// Fills the bottom and the top of one field's halo from the neighbours. Pinned memory suits any MPI,
/// GPU-aware or not.
class Halo {
 public:
  Halo(const Exec& exec, const Grid& grid, const Field& values)
      : field(values),
        out_(planes(exec, grid, "halo out")),
        in_(planes(exec, grid, "halo in")),
        pack_(exec),
        unpack_(exec) {
    const auto plane = [&](int k) {
      return Kokkos::subview(field, std::pair(1, grid.nx + 1), std::pair(1, grid.ny + 1), k);
    };
    for (const int side : {0, 1}) {
      pack_.add(Kokkos::subview(out_.view(), side, Kokkos::ALL, Kokkos::ALL), plane(side == 0 ? 1 : grid.nz));
      unpack_.add(plane(side == 0 ? 0 : grid.nz + 1),
                  Kokkos::subview(in_.view(), side, Kokkos::ALL, Kokkos::ALL));
    }
  }

  void exchange(const Exec& exec, const Slab& slab) const {
    const auto sent = out_.view(), received = in_.view();
    const int count = slab.grid.nx * slab.grid.ny;
    pack_.run();
    exec.fence("halo is packed");
    MPI_Sendrecv(&sent(0, 0, 0), count, MPI_DOUBLE, slab.below, 0, &received(1, 0, 0), count, MPI_DOUBLE,
                 slab.above, 0, slab.comm, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&sent(1, 0, 0), count, MPI_DOUBLE, slab.above, 1, &received(0, 0, 0), count, MPI_DOUBLE,
                 slab.below, 1, slab.comm, MPI_STATUS_IGNORE);
    unpack_.run();
  }

  Field field;

 private:
  using Planes = stiva::Buffer<double***, Kokkos::SharedHostPinnedSpace, Kokkos::LayoutRight>;

  static Planes planes(const Exec& exec, const Grid& grid, const char* label) {
    return stiva::make_pinned_buffer<double***, Kokkos::LayoutRight>(exec, label, 2, grid.nx, grid.ny);
  }

  Planes out_, in_;
  stiva::CopyBatch<Exec> pack_, unpack_;
};

void rate_of(const Exec& exec, const Slab& slab, const Halo& state, const Field& rate) {
  const Grid& grid = slab.grid;
  stiva::ScratchLock scratch(exec);
  const Fluxes flux{scratch.view<Field>("flux x", grid.nx + 1, grid.ny, grid.nz),
                    scratch.view<Field>("flux y", grid.nx, grid.ny + 1, grid.nz),
                    scratch.view<Field>("flux z", grid.nx, grid.ny, grid.nz + 1)};
  wrap_halo(exec, grid, state.field);
  state.exchange(exec, slab);
  compute_rate(exec, grid, state.field, flux, rate);
}

void take_steps(const Exec& exec, const Slab& slab, const Field& field) {
  const Grid& grid = slab.grid;
  stiva::ScratchLock scratch(exec);
  const Field rate = scratch.view<Field>("rate", grid.nx, grid.ny, grid.nz);
  const Halo state(exec, grid, field), midpoint(exec, grid, scratch.like("midpoint", field));
  for (int step = 0; step < steps; ++step) {
    rate_of(exec, slab, state, rate);
    advance(exec, grid, field, grid.time_step() / 2, rate, midpoint.field);
    rate_of(exec, slab, midpoint, rate);
    advance(exec, grid, field, grid.time_step(), rate, field);
  }
}

/// Prints the totals and the peak memory of all ranks, and returns the sum of their cells.
double report(const Exec& exec, const Grid& grid, const Field& state, int rank, MPI_Comm comm) {
  const auto own_cells = interior(grid, state);
  const double total = stiva::mpi::exact_sum(exec, own_cells, comm);
  const double energy = stiva::mpi::exact_dot(exec, own_cells, own_cells, comm);
  if (rank == 0) std::printf("total %a, energy %a\n", total, energy);
  stiva::mpi::report_peak_usage(comm);
  return total;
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
  take_steps(exec, slab, state);

  const double total = report(exec, grid, state, rank, comm);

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
