// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <array>
#include <exception>
#include <stdexcept>
#include <string>

#include <stiva/mpi.hpp>

#include "communicator.hpp"

namespace stiva {

ExactAccumulator detail::mpi::add_over_ranks(const char* call, MPI_Comm comm,
                                             const std::function<ExactAccumulator()>& local) {
  const Communicator ranks(call, comm);
  ExactAccumulator sum;
  std::exception_ptr failure;
  try {
    sum = local();
  } catch (...) {
    failure = std::current_exception();
  }

  // With its carries done, each word has room for more ranks than MPI can number, so MPI_SUM is exact.
  exact::Total& total = exact::Access::total_of(sum);
  total.propagate_carries();
  constexpr int failures = exact::word_count, failed_rank = failures + 1;
  std::array<std::int64_t, failed_rank + 1> message{};
  std::ranges::copy(total.words, message.begin());
  if (failure) {
    message[failures] = 1;
    message[failed_rank] = ranks.rank();
  }
  ranks.add_in_place(message);

  if (failure) std::rethrow_exception(failure);
  if (message[failures] != 0) {
    throw std::runtime_error(std::string(call) + ": failed on " +
                             (message[failures] == 1 ? "rank " + std::to_string(message[failed_rank])
                                                     : std::to_string(message[failures]) + " other ranks"));
  }
  std::copy_n(message.begin(), exact::word_count, total.words);
  total.propagate_carries();
  return sum;
}

ExactAccumulator mpi::allreduce(const ExactAccumulator& local, MPI_Comm comm) {
  return detail::mpi::add_over_ranks("stiva::mpi::allreduce", comm, [&] { return local; });
}

}  // namespace stiva
