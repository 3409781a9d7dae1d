// SPDX-License-Identifier: Apache-2.0

// Adds 1e16, 1 and -1e16 over and over. An ordinary sum loses the ones; an exact one keeps them all.

#include <cmath>
#include <cstdlib>
#include <iostream>

#include <Kokkos_Core.hpp>

#include <stiva/exact.hpp>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Vector = Kokkos::View<double*>;

constexpr int triples = 100'000;

Vector make_triples(const Exec& exec) {
  const Vector x("x", 3 * triples);
  Kokkos::parallel_for(
      "triples", Kokkos::RangePolicy(exec, 0, x.size()),
      KOKKOS_LAMBDA(int i) { x(i) = i % 3 == 1 ? 1 : (1 - i % 3) * 1e16; });
  return x;
}

/// Has the same bits on every back end.
double weighted_mean(const Exec& exec, const Vector& x, const Vector& weights) {
  return stiva::exact_dot(exec, x, weights) / stiva::exact_sum(exec, weights);
}

bool sum_views(const Exec& exec, const Vector& x, const Vector& y) {
  const Kokkos::View<double> on_device("on_device");
  stiva::exact_dot(exec, x, y, on_device);  // does not wait
  const double sum = stiva::exact_sum(exec, x), mean = weighted_mean(exec, x, y);
  std::cout << "exact sum " << sum << ", weighted mean " << mean << '\n';
  return sum == triples && std::abs(3 * mean - 1) < 1e-15 && stiva::exact_sum(exec, on_device) == 3 * triples;
}

bool sum_pieces(const Exec& exec, const Vector& x, const Vector& y) {
  stiva::ExactAccumulator total = stiva::accumulate_sum(exec, x);
  total += stiva::accumulate_dot(exec, x, y);
  total -= 0.5;
  const double value = total.value();

  return value == 4 * triples - 0.5;
}

bool sum_in_a_kernel(const Exec& exec, const Vector& x, const Vector& y) {
  stiva::ExactAccumulator total;
  Kokkos::parallel_reduce(
      "weighted", Kokkos::RangePolicy(exec, 0, x.size()),
      KOKKOS_LAMBDA(int i, stiva::ExactAccumulator& partial) { partial.add_product(x(i), y(i)); },
      stiva::ExactSum<>(total));

  return total.value() == 3 * triples;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  const Vector x = make_triples(exec), y("y", x.size());
  Kokkos::deep_copy(exec, y, 3.0);
  return sum_views(exec, x, y) && sum_pieces(exec, x, y) && sum_in_a_kernel(exec, x, y) ? EXIT_SUCCESS
                                                                                        : EXIT_FAILURE;
}
