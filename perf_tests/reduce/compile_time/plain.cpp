// SPDX-License-Identifier: Apache-2.0
#include <Kokkos_Core.hpp>

double five_reductions(const Kokkos::DefaultExecutionSpace& exec, const Kokkos::View<const double*>& x,
                       const Kokkos::View<const double*>& y) {
  const Kokkos::RangePolicy<> all(exec, 0, x.size());
  double sum = 0, min = 0, max = 0, dot = 0, squares = 0;
  Kokkos::parallel_reduce(all, KOKKOS_LAMBDA(int i, double& r) { r += x(i); }, sum);
  Kokkos::parallel_reduce(
      all, KOKKOS_LAMBDA(int i, double& r) { r = Kokkos::min(r, x(i)); }, Kokkos::Min<double>(min));
  Kokkos::parallel_reduce(
      all, KOKKOS_LAMBDA(int i, double& r) { r = Kokkos::max(r, x(i)); }, Kokkos::Max<double>(max));
  Kokkos::parallel_reduce(all, KOKKOS_LAMBDA(int i, double& r) { r += x(i) * y(i); }, dot);
  Kokkos::parallel_reduce(all, KOKKOS_LAMBDA(int i, double& r) { r += x(i) * x(i); }, squares);
  return sum + min + max + dot + Kokkos::sqrt(squares);
}
