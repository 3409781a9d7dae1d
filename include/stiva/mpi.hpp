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

/// The exact total of every rank's accumulator, on every rank, by one MPI_Allreduce.
STIVA_API ExactAccumulator allreduce(const ExactAccumulator& local, MPI_Comm comm);

/// stiva::exact_sum over the Views of all ranks, any of which may be empty.
template <class Exec, class X>
auto exact_sum(const Exec& exec, const X& x, MPI_Comm comm) {
  return detail::mpi::add_over_ranks("stiva::mpi::exact_sum", comm, [&] { return accumulate_sum(exec, x); })
      .template value<typename X::non_const_value_type>();
}

/// stiva::exact_dot over the Views of all ranks.
template <class Exec, class X, class Y>
auto exact_dot(const Exec& exec, const X& x, const Y& y, MPI_Comm comm) {
  return detail::mpi::add_over_ranks("stiva::mpi::exact_dot", comm,
                                     [&] { return accumulate_dot(exec, x, y); })
      .template value<typename X::non_const_value_type>();
}

/// Rank 0 writes one report of the peaks of all ranks; the others write nothing.
STIVA_API void report_peak_usage(MPI_Comm comm, std::ostream& out = std::cout);

}  // namespace mpi
}  // namespace stiva
