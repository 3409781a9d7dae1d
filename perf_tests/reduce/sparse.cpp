// SPDX-License-Identifier: Apache-2.0
// A sparse matrix times a vector, as a functor over segments.
#include <algorithm>
#include <random>
#include <vector>

#include <stiva/parallel_reduce.hpp>

#include "baselines/blas.hpp"
#include "support/vectors.hpp"

namespace stiva::perf {
namespace {

struct Graph {
  std::vector<int> offsets{0}, columns;

  void end_row() { offsets.push_back(static_cast<int>(columns.size())); }
};

Graph seven_points() {
  constexpr int n = on_gpu ? 200 : 100;
  Graph graph;
  for (int row = 0; row < n * n * n; ++row, graph.end_row()) {
    for (const int step : {n * n, n, 1})
      if (row / step % n > 0) graph.columns.push_back(row - step);
    graph.columns.push_back(row);
    for (const int step : {1, n, n * n})
      if (row / step % n < n - 1) graph.columns.push_back(row + step);
  }
  return graph;
}

/// A row has more than k entries with a chance of 2 / k, in any columns.
Graph power_law() {
  constexpr int rows = on_gpu ? 1 << 20 : 1 << 18;
  std::mt19937 random(1);
  Graph graph;
  for (int row = 0; row < rows; ++row, graph.end_row()) {
    const auto length =
        static_cast<int>(2 / std::max(std::generate_canonical<double, 32>(random), 2.0 / rows));
    for (int k = 0; k < length; ++k) graph.columns.push_back(static_cast<int>(random() % rows));
    std::sort(graph.columns.end() - length, graph.columns.end());
  }
  return graph;
}

Kokkos::View<int*> on_device(std::vector<int>& values) {
  const Kokkos::View<int*> view("graph", values.size());
  Kokkos::deep_copy(view, Kokkos::View<int*, Kokkos::HostSpace>(values.data(), values.size()));
  return view;
}

template <bool UsesRow>
struct Product {
  Kokkos::View<int*> offsets, columns;
  Vector a, x;
  Kokkos::View<double*> y;

  KOKKOS_FUNCTION void operator()([[maybe_unused]] int row, int k, double& sum) const {
    if constexpr (UsesRow)
      sum += a(k) * x(columns(k)) * x(row) * x(row);
    else
      sum += a(k) * x(columns(k));
  }

  /// The loop for a CPU.
  [[maybe_unused]] KOKKOS_FUNCTION void operator()(int row) const {
    double sum = 0;
    for (int k = offsets(row); k < offsets(row + 1); ++k) (*this)(row, k, sum);
    y(row) = sum;
  }
};

template <bool UsesRow>
void add_product(const std::string& name, Graph (*make)(), Target target) {
  add_benchmark(
      name + (has_cublas ? "/vs_cusparse" : "/vs_kokkos"),
      [=](benchmark::State& state) {
        Graph graph = make();
        const auto rows = static_cast<int>(graph.offsets.size()) - 1;
        const Product<UsesRow> product{on_device(graph.offsets), on_device(graph.columns),
                                       signs<double>(std::ssize(graph.columns)), signs<double>(rows),
                                       Kokkos::View<double*>("theirs", rows)};
        const Kokkos::View<double*> ours("ours", rows);
        const Exec exec;
        const auto by_stiva = [&] {
          stiva::parallel_reduce("rows", exec, segments(product.offsets), product, ours);
          exec.fence();
        };
#ifdef KOKKOS_ENABLE_CUDA
        compare(state, target, by_stiva,
                cusparse_product(product.offsets, product.columns, product.a, product.x, product.y));
#else
        compare(state, target, by_stiva, [&] {
          Kokkos::parallel_for("rows", rows, product);
          exec.fence();
        });
#endif
        require(state, are_equal(ours, product.y), "the two results differ");
      },
      9);
}

const bool products_added = [] {
  add_product<false>("sparse_rows/seven_points", seven_points, on_a_gpu(0.9, no_slower));
  add_product<false>("sparse_rows/power_law", power_law, on_a_gpu(1, no_slower));
  add_product<true>("sparse_rows_using_the_row/seven_points", seven_points, no_target);
  return true;
}();

}  // namespace
}  // namespace stiva::perf
