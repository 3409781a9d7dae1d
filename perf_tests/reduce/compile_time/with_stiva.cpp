// SPDX-License-Identifier: Apache-2.0
#include <stiva/stiva.hpp>

double five_reductions(const Kokkos::DefaultExecutionSpace& exec, const Kokkos::View<const double*>& x,
                       const Kokkos::View<const double*>& y) {
  return stiva::sum(exec, x) + stiva::min(exec, x) + stiva::max(exec, x) + stiva::dot(exec, x, y) +
         stiva::norm2(exec, x);
}
