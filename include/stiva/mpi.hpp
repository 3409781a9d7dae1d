// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

// Needs the target Stiva::mpi. Every call here is collective, and hands MPI host memory only.

#include <functional>
#include <iostream>

#include <mpi.h>

#include <stiva/errors.hpp>
#include <stiva/exact.hpp>

namespace stiva {

namespace detail::mpi {

/// Adds what `local` returns over all ranks. If it throws on one, every rank throws, so that none is left
/// waiting.
STIVA_API ExactAccumulator add_over_ranks(const char* call, MPI_Comm comm,
                                          const std::function<ExactAccumulator()>& local);

}  // namespace detail::mpi

namespace mpi {

/// The exact total of every rank's accumulator, on every rank, by one MPI_Allreduce of 1,104 bytes with
/// MPI_SUM on integers.
///
/// Every call in this namespace throws MisuseError before MPI_Init and after MPI_Finalize, and
/// std::invalid_argument for MPI_COMM_NULL or an intercommunicator. An MPI call that fails under
/// MPI_ERRORS_RETURN becomes a std::runtime_error with MPI's message.
STIVA_API ExactAccumulator allreduce(const ExactAccumulator& local, MPI_Comm comm);

/// stiva::exact_sum over the Views of all ranks, which may differ in shape or be empty. If one rank's own
/// part throws, the others throw a std::runtime_error that names it, so none is left waiting.
template <class Exec, class X>
auto exact_sum(const Exec& exec, const X& x, MPI_Comm comm) {
  return detail::mpi::add_over_ranks("stiva::mpi::exact_sum", comm, [&] { return accumulate_sum(exec, x); })
      .template value<typename X::non_const_value_type>();
}

/// As mpi::exact_sum, for stiva::exact_dot.
template <class Exec, class X, class Y>
auto exact_dot(const Exec& exec, const X& x, const Y& y, MPI_Comm comm) {
  return detail::mpi::add_over_ranks("stiva::mpi::exact_dot", comm,
                                     [&] { return accumulate_dot(exec, x, y); })
      .template value<typename X::non_const_value_type>();
}

/// Rank 0 writes one report of the peaks of all ranks; the others write nothing. A rank that lacks a
/// memory space or a label counts as 0. One that uses several devices gives the one with the highest peak.
STIVA_API void report_peak_usage(MPI_Comm comm, std::ostream& out = std::cout);

}  // namespace mpi
}  // namespace stiva
