// SPDX-License-Identifier: Apache-2.0

// Solves a convection-diffusion problem on a cube by restarted GCR, a Krylov method for matrices that are not
// symmetric. Its scalars stay on the device, and the host waits once for each restart. The same solver runs
// on Stiva's reductions and on plain Kokkos', and both are timed.
//
//   krylov [POINTS_A_SIDE]

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/parallel_reduce.hpp>
#include <stiva/reduce.hpp>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Range = Kokkos::RangePolicy<Exec>;
using Scalar = Kokkos::View<double>;
using Vector = Kokkos::View<double*>;
using Vectors = Kokkos::View<double**, Kokkos::LayoutLeft>;

/// In compressed rows.
struct Matrix {
  Kokkos::View<int*> offsets, column;
  Vector value;
};

struct WithStiva {
  Exec exec;

  void multiply(const Matrix& a, const Vector& x, const Vector& y) const {
    stiva::parallel_reduce(
        "rows", exec, stiva::segments(a.offsets),
        KOKKOS_LAMBDA(int /*row*/, int k, double& sum) { sum += a.value(k) * x(a.column(k)); }, y);
  }
  void dots(const Vectors& basis, const Vector& y, const Vector& results) const {
    stiva::dot(exec, basis, y, stiva::axes<0>, results);
  }
  void dot(const Vector& x, const Vector& y, const Scalar& result) const { stiva::dot(exec, x, y, result); }
};

struct Plain {
  Exec exec;

  void multiply(const Matrix& a, const Vector& x, const Vector& y) const {
    Kokkos::parallel_for(
        "rows", Range(exec, 0, y.size()), KOKKOS_LAMBDA(int row) {
          double sum = 0;
          for (int k = a.offsets(row); k < a.offsets(row + 1); ++k) sum += a.value(k) * x(a.column(k));
          y(row) = sum;
        });
  }
  void dots(const Vectors& basis, const Vector& y, const Vector& results) const {
    for (int j = 0; j < results.extent_int(0); ++j)
      dot(Kokkos::subview(basis, Kokkos::ALL, j), y, Kokkos::subview(results, j));
  }
  void dot(const Vector& x, const Vector& y, const Scalar& result) const {
    Kokkos::parallel_reduce(
        "dot", Range(exec, 0, x.size()), KOKKOS_LAMBDA(int i, double& sum) { sum += x(i) * y(i); }, result);
  }
};

/// Seven points, with a wind along the first axis.
Matrix convection_diffusion(const Exec& exec, int side) {
  const int rows = side * side * side, entries = 7 * rows - 6 * side * side;
  const Matrix a{Kokkos::View<int*>("offsets", rows + 1), Kokkos::View<int*>("column", entries),
                 Vector("value", entries)};
  Kokkos::parallel_scan(
      "assemble", Range(exec, 0, rows), KOKKOS_LAMBDA(int row, int& next, bool is_final) {
        const auto put = [&](int column, double value) {
          if (is_final) a.column(next) = column;
          if (is_final) a.value(next) = value;
          ++next;
        };
        put(row, 7);
        for (int stride = 1; stride < rows; stride *= side) {
          if (row / stride % side > 0) put(row - stride, stride == 1 ? -1.5 : -1);
          if (row / stride % side < side - 1) put(row + stride, -1);
        }
        if (is_final) a.offsets(row + 1) = next;
      });
  return a;
}

struct Solver {
  static constexpr int restart = 16;

  explicit Solver(int rows) : x("x", rows), r("r", rows), z("z", rows, restart), w("w", rows, restart) {}

  Vector x, r;
  Vectors z, w;  ///< directions, and their orthonormal products with the matrix
  Vector h{"projections", restart};
  Scalar ww{"w . w"}, rw{"r . w"}, rr{"r . r"};

  /// Adds direction `k`.
  template <class Calls>
  void step(const Calls& calls, const Matrix& a, int k) const {
    const Range rows(calls.exec, 0, x.size());
    const Vector product = Kokkos::subview(w, Kokkos::ALL, k);
    calls.multiply(a, r, product);
    calls.dots(Kokkos::subview(w, Kokkos::ALL, std::pair(0, k)), product,
               Kokkos::subview(h, std::pair(0, k)));
    Kokkos::parallel_for(
        "orthogonalise", rows, KOKKOS_CLASS_LAMBDA(int i) {
          double new_z = r(i), new_w = w(i, k);
          for (int j = 0; j < k; ++j) {
            new_z -= h(j) * z(i, j);
            new_w -= h(j) * w(i, j);
          }
          z(i, k) = new_z;
          w(i, k) = new_w;
        });
    calls.dot(product, product, ww);
    calls.dot(r, product, rw);
    Kokkos::parallel_for(
        "update", rows, KOKKOS_CLASS_LAMBDA(int i) {
          if (ww() == 0) return;
          x(i) += rw() / ww() * z(i, k);
          r(i) -= rw() / ww() * w(i, k);
          z(i, k) /= Kokkos::sqrt(ww());
          w(i, k) /= Kokkos::sqrt(ww());
        });
  }

  /// With ones on the right-hand side. Returns the number of steps.
  template <class Calls>
  int solve(const Calls& calls, const Matrix& a) const {
    Kokkos::deep_copy(calls.exec, x, 0.0);
    Kokkos::deep_copy(calls.exec, r, 1.0);
    int steps = 0;
    for (double squares = 1; squares > 1e-20 && steps < 100 * restart; steps += restart) {
      for (int k = 0; k < restart; ++k) step(calls, a, k);
      calls.dot(r, r, rr);
      Kokkos::deep_copy(squares, rr);
    }
    return steps;
  }
};

/// Prints the best of three times, and returns whether the solution is right.
template <class Calls>
bool time_solver(const char* name, const Matrix& a) {
  const Calls calls{};
  const Solver solver(a.offsets.extent_int(0) - 1);
  double seconds = INFINITY;
  int steps = 0;
  for (int run = 0; run < 3; ++run) {
    const Kokkos::Timer timer;
    steps = solver.solve(calls, a);
    seconds = std::min(seconds, timer.seconds());
  }
  Plain().multiply(a, solver.x, solver.r);
  const double error = std::max(stiva::max(calls.exec, solver.r) - 1, 1 - stiva::min(calls.exec, solver.r));
  std::printf("%-12s %d steps in %.3f ms, residual %.1e\n", name, steps, 1e3 * seconds, error);
  return error < 1e-9;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  char* rest = nullptr;
  const long side = argc > 1 ? std::strtol(argv[1], &rest, 10) : 64;
  if (side < 2 || side > 500 || (rest != nullptr && *rest != 0)) {
    std::fprintf(stderr, "usage: krylov [POINTS_A_SIDE], from 2 to 500\n");
    return EXIT_FAILURE;
  }
  const Matrix a = convection_diffusion(Exec(), static_cast<int>(side));
  const bool plain_is_right = time_solver<Plain>("Kokkos", a);
  return time_solver<WithStiva>("Stiva", a) && plain_is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
