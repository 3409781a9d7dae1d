// SPDX-License-Identifier: Apache-2.0
// Two ranks exchange host Views that are reused, and now and then moved or unmapped. MPI must not act on a
// registration that has gone stale.
#include <algorithm>

#include <mpi.h>

#include <stiva/autopool.hpp>

#include "../host_views.hpp"

int main(int argc, char** argv) {
  using namespace stiva::test;
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int step = 0; step < 40; ++step) {
    const int bytes = (1 << 20) << step % 2;
    char* const sent = take_view(bytes);
    char* const received = take_view(bytes);
    std::fill_n(sent, bytes, static_cast<char>(2 * step + rank));
    MPI_Sendrecv(sent, bytes, MPI_CHAR, 1 - rank, 0, received, bytes, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    if (std::count(received, received + bytes, static_cast<char>(2 * step + 1 - rank)) != bytes)
      MPI_Abort(MPI_COMM_WORLD, 1);
    give_view(sent);
    give_view(received);
    if (step % 10 == 9) stiva::trim_autopool();
  }
  MPI_Finalize();
}
