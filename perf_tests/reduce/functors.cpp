// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <array>

#include <stiva/parallel_reduce.hpp>

#include "support/vectors.hpp"

// stiva::parallel_reduce against Kokkos' own, on functors like those of real programs.
namespace stiva::perf {
namespace {

using Indices = Kokkos::RangePolicy<Exec>;
template <int Rank>
using Points = Kokkos::MDRangePolicy<Exec, Kokkos::Rank<Rank>, Kokkos::IndexType<int>>;

/// `make()` returns the policy and the functor. A Result is one or several Numbers.
template <class Result = double, class Number = double, class Make>
void add_functor(const std::string& name, Target target, Make make) {
  add_benchmark("parallel_reduce_" + name + "/vs_kokkos", [=](benchmark::State& state) {
    const auto work = make();
    Kokkos::fence();
    Result ours{}, theirs{};
    compare(
        state, target, [&] { stiva::parallel_reduce("ours", work.first, work.second, ours); },
        [&] { Kokkos::parallel_reduce("plain", work.first, work.second, theirs); });
    require(state,
            std::equal(reinterpret_cast<const Number*>(&ours), reinterpret_cast<const Number*>(&ours + 1),
                       reinterpret_cast<const Number*>(&theirs),
                       [](double a, double b) { return std::abs(a - b) <= 1e-9 * std::abs(b); }),
            "the two results differ");
  });
}

struct Polynomial {
  Vector x;
  KOKKOS_FUNCTION void operator()(int i, double& total) const { total += x(i) * x(i) + x(i); }
};

/// A pair potential over 40 neighbours, which lie among the next 2000 particles.
struct Neighbours {
  static constexpr int count = 40;
  Vector x;
  Kokkos::View<const int**> list;

  static std::pair<Indices, Neighbours> over(int particles) {
    const Kokkos::View<int**> list("list", particles, count);
    Kokkos::parallel_for(
        "list", Indices(0, particles), KOKKOS_LAMBDA(int i) {
          for (int k = 0; k < count; ++k)
            list(i, k) = (i + static_cast<int>(mixed(std::uint64_t{count} * i + k) % 2000)) % particles;
        });
    return std::pair(Indices(0, particles), Neighbours{signs<double>(particles), list});
  }
  KOKKOS_FUNCTION void operator()(int i, double& energy) const { add(i, energy); }

  /// Inlined, as it would be if one functor alone called it. A call would slow the baseline.
  KOKKOS_FORCEINLINE_FUNCTION void add(int i, double& energy) const {
    for (int k = 0; k < count; ++k) {
      const double distance = x(i) - x(list(i, k));
      energy += distance * distance;
    }
  }
};

/// The squared norm of A x, for rows of 2 to 52 entries near the diagonal.
struct SparseRows {
  Kokkos::View<const int*> starts, columns;
  Vector values, x;

  static std::pair<Indices, SparseRows> over(int rows) {
    const Kokkos::View<int*> starts("starts", rows + 1);
    int entries = 0;
    Kokkos::parallel_scan(
        "starts", Indices(0, rows),
        KOKKOS_LAMBDA(int row, int& start, bool is_final) {
          start += 2 + static_cast<int>(mixed(row) % 51);
          if (is_final) starts(row + 1) = start;
        },
        entries);
    const Kokkos::View<int*> columns("columns", entries);
    Kokkos::parallel_for(
        "columns", Indices(0, rows), KOKKOS_LAMBDA(int row) {
          for (int k = starts(row); k < starts(row + 1); ++k)
            columns(k) = (row + static_cast<int>(mixed(k) % 5000)) % rows;
        });
    return std::pair(Indices(0, rows),
                     SparseRows{starts, columns, signs<double>(entries), signs<double>(rows)});
  }
  KOKKOS_FUNCTION void operator()(int row, double& total) const {
    double product = 0;
    for (int k = starts(row); k < starts(row + 1); ++k) product += values(k) * x(columns(k));
    total += product * product;
  }
};

/// The residual of a seven-point Laplacian.
struct Stencil {
  Vector memory;
  Kokkos::View<const double***> u;

  static auto over(int n) {
    const Vector memory = signs<double>(std::int64_t{n} * n * n);
    return std::pair(Points<3>({1, 1, 1}, {n - 1, n - 1, n - 1}),
                     Stencil{memory, Kokkos::View<const double***>(memory.data(), n, n, n)});
  }
  KOKKOS_FUNCTION void operator()(int i, int j, int k, double& total) const {
    const double residual = u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) +
                            u(i, j, k - 1) + u(i, j, k + 1) - 6 * u(i, j, k);
    total += residual * residual;
  }
};

/// A step of conjugate gradients on an n x n grid: it stores A p, and adds up p . A p. The range is flat, so
/// the functor skips the border.
struct Diffusion {
  int n;
  Vector p, east, north;
  Kokkos::View<double*> product{"product", p.size()};

  static auto over(int n) {
    const auto field = [=] { return signs<double>(std::int64_t{n} * n); };
    return std::pair(Indices(0, n * n), Diffusion{n, field(), field(), field()});
  }
  KOKKOS_FUNCTION void operator()(int i, double& total) const {
    const int row = i / n, column = i % n;
    if (row == 0 || row == n - 1 || column == 0 || column == n - 1) return;
    product(i) = p(i) + east(i) * (p(i) - p(i + 1)) + east(i - 1) * (p(i) - p(i - 1)) +
                 north(i) * (p(i) - p(i + n)) + north(i - n) * (p(i) - p(i - n));
    total += p(i) * product(i);
  }
};

/// Newton's method on an equation of state.
struct Arithmetic {
  Vector x;
  KOKKOS_FUNCTION void operator()(int i, double& total) const {
    const double energy = 3 + x(i) + (i & 63) / 64.0;
    double temperature = 1;
    for (int step = 0; step < 6; ++step) {
      const double growth = Kokkos::exp(0.3 * temperature), root = Kokkos::sqrt(temperature);
      temperature -= (growth + root - energy) / (0.3 * growth + 0.5 / root);
    }
    total += Kokkos::log(1 + temperature);
  }
};

/// A pair style that carries its tables of coefficients.
struct Tables {
  Vector x;
  double coefficients[1024];

  static auto over(int count) {
    Tables tables{signs<double>(count), {}};
    for (int i = 0; i < 1024; ++i) tables.coefficients[i] = mixed(i) % 16;
    return std::pair(Indices(0, count), tables);
  }
  KOKKOS_FUNCTION void operator()(int i, double& total) const {
    const int type = x(i) > 0 ? 512 : 0;
    for (int k = 0; k < 8; ++k) total += coefficients[type + 64 * k] * x(i);
  }
};

/// Blocks of a mesh with two ghost cells, as (block, variable, k, j, i).
struct MeshBlocks {
  static constexpr int variables = 5, ghosts = 2;
  Vector memory;
  Kokkos::View<const double*****, Kokkos::LayoutRight> u;

  template <int Rank>
  static auto over(int blocks, int cells) {
    using Policy =
        Kokkos::MDRangePolicy<Exec, Kokkos::Rank<Rank, Kokkos::Iterate::Right, Kokkos::Iterate::Right>,
                              Kokkos::IndexType<int>>;
    const int n = cells + 2 * ghosts, end = ghosts + cells;
    const Vector memory = signs<double>(std::int64_t{blocks} * variables * n * n * n);
    const MeshBlocks functor{memory, decltype(u)(memory.data(), blocks, variables, n, n, n)};
    if constexpr (Rank == 4)
      return std::pair(Policy({0, ghosts, ghosts, ghosts}, {blocks, end, end, end}), functor);
    else
      return std::pair(Policy({0, 0, ghosts, ghosts, ghosts}, {blocks, variables, end, end, end}), functor);
  }
  KOKKOS_FUNCTION void operator()(int m, int k, int j, int i, double& energy) const {
    const double momentum = u(m, 1, k, j, i) + u(m, 2, k, j, i) * u(m, 3, k, j, i);
    energy += u(m, 4, k, j, i) + momentum * momentum / (3 + u(m, 0, k, j, i));
  }
  KOKKOS_FUNCTION void operator()(int m, int v, int k, int j, int i, double& total) const {
    total += u(m, v, k, j, i);
  }
};

template <int N>
struct Sums {
  double values[N] = {};
  KOKKOS_FUNCTION void operator+=(const Sums& other) {
    for (int k = 0; k < N; ++k) values[k] += other.values[k];
  }
};

template <int N>
struct StructOfSums {
  Vector x;
  KOKKOS_FUNCTION void operator()(int i, Sums<N>& sums) const {
    for (int k = 0; k < N; ++k) sums.values[k] += x(i) * (k + 1);
  }
};

struct ArrayOfSums {
  using value_type = double[];
  Vector x;
  int value_count = 16;
  KOKKOS_FUNCTION void operator()(int i, double* sums) const {
    for (int k = 0; k < value_count; ++k) sums[k] += x(i) * (k + 1);
  }
};

/// The particles with more neighbours of the other sign than of their own.
struct NeighbourCount {
  Neighbours pairs;
  KOKKOS_FUNCTION void operator()(int i, int& count) const {
    double energy = 0;
    pairs.add(i, energy);
    count += energy > 2 * Neighbours::count;
  }
};

/// The loop over the neighbours has no branch, so its loads can overlap.
KOKKOS_FORCEINLINE_FUNCTION void add_energies(const Neighbours& pairs, int i, double* sums, int count) {
  double energy = 0;
  pairs.add(i, energy);
  for (int k = 0; k < count; ++k) sums[k] += energy * (k + 1);
}

template <int N>
struct NeighbourSums {
  Neighbours pairs;
  KOKKOS_FUNCTION void operator()(int i, Sums<N>& sums) const { add_energies(pairs, i, sums.values, N); }
};

struct NeighbourArray {
  using value_type = double[];
  Neighbours pairs;
  int value_count = 7;
  KOKKOS_FUNCTION void operator()(int i, double* sums) const { add_energies(pairs, i, sums, value_count); }
};

/// Lennard-Jones with a cutoff: it stores the forces, and adds up the energy and the virial.
template <int N>
struct PairForces {
  Neighbours pairs;
  Vector position = signs<double>(3 * pairs.x.extent_int(0));
  Kokkos::View<double*> force{"force", position.size()};

  KOKKOS_FUNCTION void operator()(int i, Sums<N>& sums) const {
    const double mine[3] = {position(3 * i), position(3 * i + 1), position(3 * i + 2)};
    double total[3] = {};
    const int count = Neighbours::count - static_cast<int>(mixed(i) % 8);
    for (int k = 0; k < count; ++k) {
      const int j = pairs.list(i, k);
      double d[3];
      for (int a = 0; a < 3; ++a) d[a] = mine[a] - position(3 * j + a);
      const double square = 1 + d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
      if (square > 10) continue;
      const double r2 = 1 / square, r6 = r2 * r2 * r2, scale = r6 * (48 * r6 - 24) * r2;
      sums.values[0] += r6 * (4 * r6 - 4);
      for (int a = 0; a < 3; ++a) {
        total[a] += d[a] * scale;
        sums.values[1 + a] += d[a] * d[a] * scale;
        sums.values[4 + a] += d[a] * d[(a + 1) % 3] * scale;
      }
    }
    for (int a = 0; a < 3; ++a) force(3 * i + a) = total[a];
  }
};

template <class Functor, class Result, class Number = double>
void add_over_neighbours(const std::string& name, int log2) {
  add_functor<Result, Number>(name + "/" + power_name(log2), no_slower, [=] {
    const auto [policy, pairs] = Neighbours::over(1 << log2);
    return std::pair(policy, Functor{pairs});
  });
}

template <class Functor, class Result = double>
void add_over_signs(const std::string& name, int log2, Target target) {
  add_functor<Result>(name + "/" + power_name(log2), target,
                      [=] { return std::pair(Indices(0, 1 << log2), Functor{signs<double>(1 << log2)}); });
}

const bool functors_added = [] {
  for (const int log2 : {6, 10, 14, 16, 18, 20, 24, log2_large})
    add_over_signs<Polynomial>("polynomial", log2, log2 <= 20 ? on_a_gpu(1.4, no_slower) : no_slower);
  for (const int log2 : {14, 18, on_gpu ? 22 : 20}) {
    add_over_neighbours<Neighbours, double>("neighbours", log2);
    add_over_neighbours<NeighbourCount, int, int>("neighbours_int", log2);
    add_over_neighbours<NeighbourSums<2>, Sums<2>>("neighbours_2_sums", log2);
    add_over_neighbours<NeighbourSums<7>, Sums<7>>("neighbours_7_sums", log2);
    add_over_neighbours<NeighbourSums<13>, Sums<13>>("neighbours_13_sums", log2);
    add_over_neighbours<NeighbourSums<32>, Sums<32>>("neighbours_32_sums", log2);
    add_over_neighbours<NeighbourSums<64>, Sums<64>>("neighbours_64_sums", log2);
    add_over_neighbours<NeighbourArray, double[7]>("neighbours_array_of_7", log2);
    add_over_neighbours<PairForces<7>, Sums<7>>("pair_forces_7_sums", log2);
    add_over_neighbours<PairForces<13>, Sums<13>>("pair_forces_13_sums", log2);
    add_functor("sparse_rows/" + power_name(log2), no_slower, [=] { return SparseRows::over(1 << log2); });
    add_over_signs<Arithmetic>("arithmetic", log2, no_slower);
    add_functor("8KiB/" + power_name(log2), log2 == 14 ? on_a_gpu(1.2, no_slower) : no_slower,
                [=] { return Tables::over(1 << log2); });
  }
  for (const int n : {34, 258})
    add_functor("stencil/" + std::to_string(n - 2) + "^3", no_slower, [=] { return Stencil::over(n); });
  for (const int n : {130, 2050})
    add_functor("diffusion/" + std::to_string(n - 2) + "^2", no_slower, [=] { return Diffusion::over(n); });
  for (const int cells : {8, 32}) {
    const std::string size = "/64x" + std::to_string(cells) + "^3";
    add_functor("blocks_rank4" + size, no_slower, [=] { return MeshBlocks::over<4>(64, cells); });
    add_functor("blocks_rank5" + size, no_slower, [=] { return MeshBlocks::over<5>(64, cells); });
  }
  for (const int log2 : {10, 16, on_gpu ? 24 : 20}) {
    const auto target = [&](double bound) { return log2 == 24 ? at_least(bound) : no_slower; };
    add_over_signs<StructOfSums<13>, Sums<13>>("13_sums", log2, target(1.5));
    add_over_signs<StructOfSums<32>, Sums<32>>("32_sums", log2, target(4));
    add_over_signs<StructOfSums<64>, Sums<64>>("64_sums", log2, no_slower);
    add_over_signs<ArrayOfSums, double[16]>("array_of_16", log2, target(5));
  }
  return true;
}();

}  // namespace
}  // namespace stiva::perf
