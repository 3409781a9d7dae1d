// SPDX-License-Identifier: Apache-2.0
// Sums of squares of a matrix's rows: with teams into one total, and into a result for each row.
#include <array>
#include <type_traits>

#include <stiva/parallel_reduce.hpp>

#include "baselines/blas.hpp"
#include "baselines/sums.hpp"

namespace stiva::perf {
namespace {

using Teams = Kokkos::TeamPolicy<Exec>;

struct Extents {
  int rows, columns;

  std::string name() const { return std::to_string(rows) + "x" + std::to_string(columns); }
};

template <class Layout>
struct Matrix {
  static constexpr auto order =
      std::is_same_v<Layout, Kokkos::LayoutLeft> ? Kokkos::Iterate::Left : Kokkos::Iterate::Right;
  using Points = Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2, order, order>, Kokkos::IndexType<int>>;

  Vector memory;
  Kokkos::View<const double**, Layout> a;

  explicit Matrix(Extents extents)
      : memory(signs<double>(std::int64_t{extents.rows} * extents.columns)),
        a(memory.data(), extents.rows, extents.columns) {}

  Points points() const { return {{0, 0}, {a.extent_int(0), a.extent_int(1)}}; }
};

/// Not a plain square, or every row would have the same sum.
KOKKOS_INLINE_FUNCTION double square_of(double x) { return (x + 2) * (x + 2); }

struct RowsToTotal {
  Kokkos::View<const double**, Kokkos::LayoutRight> a;

  KOKKOS_FUNCTION void operator()(const Teams::member_type& team, double& total) const {
    const int row = team.league_rank();
    double sum = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamVectorRange(team, a.extent_int(1)),
        [&](int k, double& part) { part += square_of(a(row, k)); }, sum);
    Kokkos::single(Kokkos::PerTeam(team), [&] { total += sum; });
  }
};

/// A `team_size` of 0 is Kokkos::AUTO.
void add_teams(Extents extents, Target target, int team_size = 0, int lanes = 1) {
  const std::string size = team_size == 0 ? "auto" : std::to_string(team_size);
  add_benchmark(
      "teams_to_total/" + extents.name() + "/" + size + "x" + std::to_string(lanes) + "/vs_kokkos",
      [=](benchmark::State& state) {
        const Matrix<Kokkos::LayoutRight> matrix(extents);
        const Teams teams =
            team_size == 0 ? Teams(extents.rows, Kokkos::AUTO, lanes) : Teams(extents.rows, team_size, lanes);
        const auto with = [&](const auto& reduce) {
          return [&, reduce] {
            double total = 0;
            reduce("rows", teams, RowsToTotal{matrix.a}, total);
            return total;
          };
        };
        compare_values(state, target, with(stiva::parallel_reduce),
                       with([](auto&&... arguments) { Kokkos::parallel_reduce(arguments...); }));
      },
      9);
}

template <class Layout>
struct EachRow {
  Kokkos::View<const double**, Layout> a;
  Kokkos::View<double*> out;

  KOKKOS_FUNCTION void operator()(int row, int k, double& sum) const { sum += square_of(a(row, k)); }

  /// The loop for a CPU.
  KOKKOS_FUNCTION void operator()(int row) const {
    double sum = 0;
    for (int k = 0; k < a.extent_int(1); ++k) (*this)(row, k, sum);
    out(row) = sum;
  }
};

template <class Layout>
void add_each_row(Extents extents) {
  const std::string layout = std::is_same_v<Layout, Kokkos::LayoutLeft> ? "left/" : "right/";
  add_benchmark(
      "result_for_each_row_" + layout + extents.name() + (on_gpu ? "/vs_limit" : "/vs_kokkos"),
      [=](benchmark::State& state) {
        const Matrix<Layout> matrix(extents);
        const EachRow<Layout> rows{matrix.a, Kokkos::View<double*>("theirs", extents.rows)};
        const Kokkos::View<double*> ours("ours", extents.rows);
        const Exec exec;
        const auto by_stiva = [&] {
          stiva::parallel_reduce("rows", matrix.points(), axes<1>, rows, ours);
          exec.fence();
        };
        const auto by_kokkos = [&] {
          Kokkos::parallel_for("rows", extents.rows, rows);
          exec.fence();
        };
        if (on_gpu)
          compare_to_limit(state, at_least(0.75), matrix.memory,
                           8.0 * static_cast<double>(matrix.a.size() + ours.size()), by_stiva);
        else
          compare(state, no_slower, by_stiva, by_kokkos);
        by_kokkos();
        require(state, are_equal(ours, rows.out), "the two results differ");
      },
      9);
}

struct ColumnDots {
  Kokkos::View<const double**, Kokkos::LayoutLeft> a;
  Vector x;
  Kokkos::View<double*> out;

  KOKKOS_FUNCTION void operator()(int i, int column, double& sum) const { sum += a(i, column) * x(i); }

  [[maybe_unused]] KOKKOS_FUNCTION void operator()(int column) const {
    double sum = 0;
    for (int i = 0; i < a.extent_int(0); ++i) (*this)(i, column, sum);
    out(column) = sum;
  }
};

void add_dots(Extents extents, bool with_functor) {
  add_benchmark(
      std::string(with_functor ? "dots_by_functor/" : "dots/") + extents.name() +
          (has_cublas ? "/vs_cublas" : "/vs_kokkos"),
      [=](benchmark::State& state) {
        const Matrix<Kokkos::LayoutLeft> matrix(extents);
        const ColumnDots dots{matrix.a, signs<double>(extents.rows),
                              Kokkos::View<double*>("theirs", extents.columns)};
        const Kokkos::View<double*> ours("ours", extents.columns);
        const Exec exec;
        const auto by_stiva = [&] {
          if (with_functor)
            stiva::parallel_reduce("dots", matrix.points(), axes<0>, dots, ours);
          else
            dot(exec, dots.a, dots.x, axes<0>, ours);
          exec.fence();
        };
#ifdef KOKKOS_ENABLE_CUDA
        compare(state, no_slower, by_stiva, cublas_dots(matrix.memory, dots.x, dots.out));
#else
        compare(state, no_slower, by_stiva, [&] {
          Kokkos::parallel_for("dots", extents.columns, dots);
          exec.fence();
        });
#endif
        require(state, are_equal(ours, dots.out), "the two results differ");
      },
      9);
}

const bool rows_added = [] {
  add_teams({5400, 128}, on_a_gpu(2.2, no_slower));
  add_teams({1 << 15, 1024}, on_a_gpu(3.5, no_slower));
  add_teams({1 << 18, 128}, on_a_gpu(1.5, no_slower));
  for (const Extents extents : {Extents{1 << 21, 16}, {64, 1 << 19}, {8, 64}, {700, 3000}})
    add_teams(extents, no_slower);
  for (const auto [team_size, lanes] : {std::array{1, 1}, {32, 1}, {512, 1}, {4, 32}, {0, 8}}) {
    for (const Extents extents : {Extents{100, 200}, {5400, 128}, {1 << 19, 48}})
      if (on_gpu) add_teams(extents, no_slower, team_size, lanes);
  }
  for (const Extents extents : {Extents{5400, 128},
                                {1 << 15, 1024},
                                {1 << 18, 128},
                                {1 << 21, 16},
                                {64, 1 << 19},
                                {100'003, 301},
                                {3'000'001, 7},
                                {3, 5'000'011}}) {
    add_each_row<Kokkos::LayoutRight>(extents);
    add_each_row<Kokkos::LayoutLeft>(extents);
  }
  for (const Extents extents : {Extents{1'000'000, 50}, {1'000'001, 7}, {30'000, 21}}) {
    add_dots(extents, false);
    add_dots(extents, true);
  }
  return true;
}();

}  // namespace
}  // namespace stiva::perf
