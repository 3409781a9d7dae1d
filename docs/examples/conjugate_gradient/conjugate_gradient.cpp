// SPDX-License-Identifier: Apache-2.0

// Solves Poisson's equation on a square by conjugate gradients. The matrix and the work vectors are scratch,
// so a warm solve allocates none, and the dot products are exact, so their order never changes a bit.

#include <cmath>
#include <cstdlib>
#include <iostream>
#include <utility>

#include <KokkosBlas1_axpby.hpp>
#include <KokkosSparse_spmv.hpp>
#include <Kokkos_Core.hpp>

#include <stiva/exact.hpp>
#include <stiva/kokkos_kernels.hpp>
#include <stiva/scratch.hpp>
#include <stiva/usage.hpp>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Matrix = KokkosSparse::CrsMatrix<double, int, Exec::device_type, void, std::size_t>;
using Vector = Kokkos::View<double*>;

constexpr int n = 64;  // points a side

/// The five-point Laplacian with zeros all round.
Matrix laplacian(const Exec& exec, stiva::ScratchLock<Exec>& scratch) {
  const auto crs = stiva::scratch_crs<Matrix>(scratch, "laplacian", n * n, n * n, 5 * n * n - 4 * n);
  Kokkos::parallel_scan(
      "assemble", Kokkos::RangePolicy(exec, 0, n * n),
      KOKKOS_LAMBDA(int row, std::size_t& next, bool is_final) {
        const int columns[] = {row - n, row % n > 0 ? row - 1 : -1, row, row % n < n - 1 ? row + 1 : -1,
                               row + n};
        for (const int column : columns) {
          if (column < 0 || column >= n * n) continue;
          if (is_final) crs.entries(next) = column;
          if (is_final) crs.values(next) = column == row ? 4 : -1;
          ++next;
        }
        if (is_final && row == 0) crs.row_map(0) = 0;
        if (is_final) crs.row_map(row + 1) = next;
      });
  return crs.matrix;
}

/// Returns the number of iterations.
int solve(const Exec& exec, const Matrix& a, const Vector& b, const Vector& x, double tolerance) {
  stiva::ScratchLock scratch(exec);
  const Vector r = scratch.clone("residual", b);
  const Vector p = scratch.clone("direction", b);
  const Vector ap = scratch.like("a * direction", b);
  Kokkos::deep_copy(exec, x, 0.0);
  // Without a handle, each call would allocate the vendor's workspace again.
  KokkosSparse::SPMVHandle<Exec, Matrix, Vector, Vector> handle;

  double rr = stiva::exact_dot(exec, r, r);
  const double good_enough = tolerance * tolerance * rr;
  int iterations = 0;
  for (; rr > good_enough && iterations < a.numRows(); ++iterations) {
    KokkosSparse::spmv(exec, &handle, "N", 1.0, a, p, 0.0, ap);
    const double step = rr / stiva::exact_dot(exec, p, ap);
    KokkosBlas::axpy(exec, step, p, x);
    KokkosBlas::axpy(exec, -step, ap, r);
    const double previous = std::exchange(rr, stiva::exact_dot(exec, r, r));
    KokkosBlas::axpby(exec, 1.0, r, rr / previous, p);
  }
  return iterations;
}

/// Solves for a known answer, and returns the relative error.
double error_of_solve(const Exec& exec) {
  stiva::ScratchLock scratch(exec);
  const Matrix a = laplacian(exec, scratch);
  const auto answer = scratch.view<Vector>("answer", n * n);
  const Vector b = scratch.like("b", answer), x = scratch.like("x", answer);
  Kokkos::parallel_for(
      "answer", Kokkos::RangePolicy(exec, 0, n * n), KOKKOS_LAMBDA(int i) { answer(i) = i % 7; });
  KokkosSparse::spmv(exec, "N", 1.0, a, answer, 0.0, b);

  const int iterations = solve(exec, a, b, x, 1e-12);
  KokkosBlas::axpy(exec, -1.0, answer, x);
  const double error = std::sqrt(stiva::exact_dot(exec, x, x) / stiva::exact_dot(exec, answer, answer));
  std::cout << iterations << " iterations, relative error " << error << '\n';
  return error;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  const auto allocations = [] { return stiva::usage<Exec::memory_space>().upstream_allocations; };
  const double first = error_of_solve(exec);
  const double second = error_of_solve(exec);
  const auto when_warm = allocations();
  const double third = error_of_solve(exec);
  stiva::report_peak_usage();
  return first < 1e-9 && second == first && third == first && allocations() == when_warm ? EXIT_SUCCESS
                                                                                         : EXIT_FAILURE;
}
