// SPDX-License-Identifier: Apache-2.0
// An MPI program for test_mpi.py, whose rank 1 has the largest halo. With an argument, that rank aborts.
#include <cstdlib>

#include <mpi.h>

#include <Kokkos_Core.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  {
    const Kokkos::ScopeGuard kokkos;
    const Kokkos::View<char*> state("state", 4 << 20);
    for (int step = 0; step < 10; ++step) {
      const Kokkos::View<char*> halo("halo", (rank == 1 ? 3 : 1) << 20);
      MPI_Barrier(MPI_COMM_WORLD);
      if (argc > 1 && rank == 1 && step == 5) std::abort();
    }
  }
  MPI_Finalize();
}
