// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <mpi.h>

namespace stiva::detail::mpi {

/// A user's communicator for the length of one call, whose name starts every message.
class Communicator {
 public:
  /// Throws unless MPI is running and `comm` is an intracommunicator.
  Communicator(const char* call, MPI_Comm comm);

  int rank() const { return rank_; }
  int size() const { return size_; }

  void add_in_place(std::span<std::int64_t> values) const;

  /// Every rank's bytes on rank 0, and nothing on the others.
  std::vector<std::string> gather(const std::string& bytes) const;

 private:
  /// MPI returns from a failed call only if the user has set an error handler that lets it.
  void check(int status) const;

  const char* call_;
  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace stiva::detail::mpi
