// SPDX-License-Identifier: Apache-2.0
#include "communicator.hpp"

#include <limits>
#include <numeric>
#include <stdexcept>

#include <stiva/errors.hpp>

namespace stiva::detail::mpi {

Communicator::Communicator(const char* call, MPI_Comm comm) : call_(call), comm_(comm) {
  int is_initialized = 0, is_finalized = 0, is_inter = 0;
  MPI_Initialized(&is_initialized);
  MPI_Finalized(&is_finalized);
  if (is_initialized == 0) throw MisuseError(std::string(call) + ": called before MPI_Init");
  if (is_finalized != 0) throw MisuseError(std::string(call) + ": called after MPI_Finalize");
  if (comm == MPI_COMM_NULL)
    throw std::invalid_argument(std::string(call) + ": the communicator is MPI_COMM_NULL");
  check(MPI_Comm_test_inter(comm, &is_inter));
  if (is_inter != 0) {
    throw std::invalid_argument(std::string(call) +
                                ": the communicator is an intercommunicator; merge it first");
  }
  check(MPI_Comm_rank(comm, &rank_));
  check(MPI_Comm_size(comm, &size_));
}

void Communicator::add_in_place(std::span<std::int64_t> values) const {
  check(MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, MPI_SUM,
                      comm_));
}

std::vector<std::string> Communicator::gather(const std::string& bytes) const {
  auto total = static_cast<std::int64_t>(bytes.size());
  add_in_place({&total, 1});
  if (total > std::numeric_limits<int>::max()) {
    throw std::length_error(std::string(call_) + ": the ranks have more than 2 GiB to report");
  }
  const int length = static_cast<int>(bytes.size());
  std::vector<int> lengths(rank_ == 0 ? size_ : 0), starts(lengths.size());
  check(MPI_Gather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, 0, comm_));
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string all(rank_ == 0 ? total : 0, '\0');
  check(MPI_Gatherv(bytes.data(), length, MPI_BYTE, all.data(), lengths.data(), starts.data(), MPI_BYTE, 0,
                    comm_));

  std::vector<std::string> of_ranks(lengths.size());
  for (std::size_t rank = 0; rank < lengths.size(); ++rank)
    of_ranks[rank] = all.substr(starts[rank], lengths[rank]);
  return of_ranks;
}

void Communicator::check(int status) const {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(status, text, &length);
  throw std::runtime_error(std::string(call_) + ": " + text);
}

}  // namespace stiva::detail::mpi
