// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <random>
#include <vector>

#include "baselines/sums.hpp"

namespace stiva::perf {
namespace {

struct Rows {
  static constexpr int elements = 1 << (on_gpu ? 26 : 24);

  Kokkos::View<double*> x = signs<double>(elements);
  Kokkos::View<int*> offsets;
  Kokkos::View<double*> ours, theirs;

  /// `length(u)` turns a number from 0 to 1 into a segment's length.
  explicit Rows(double (*length)(double)) {
    std::mt19937 random(1);
    std::vector<int> starts{0};
    while (starts.back() < elements) {
      const double u = std::generate_canonical<double, 32>(random);
      starts.push_back(std::min(starts.back() + static_cast<int>(length(u)), +elements));
    }
    offsets = Kokkos::View<int*>("offsets", starts.size());
    Kokkos::deep_copy(offsets, Kokkos::View<int*, Kokkos::HostSpace>(starts.data(), starts.size()));
    ours = Kokkos::View<double*>("ours", starts.size() - 1);
    theirs = Kokkos::View<double*>("theirs", starts.size() - 1);
  }

  void by_stiva() const {
    const Exec exec;
    sum(exec, x, segments(offsets), ours);
    exec.fence();
  }

  /// The plain loop: an index for each segment.
  [[maybe_unused]] KOKKOS_FUNCTION void operator()(int row) const {
    double total = 0;
    for (int k = offsets(row); k < offsets(row + 1); ++k) total += x(k);
    theirs(row) = total;
  }
};

void add_segments(const std::string& lengths, double (*length)(double)) {
  const std::string name = "segments/" + lengths;
#ifdef KOKKOS_ENABLE_CUDA
  add_benchmark(name + "/vs_limit", [=](benchmark::State& state) {
    const Rows rows(length);
    const double bytes = 8.0 * Rows::elements + 12.0 * static_cast<double>(rows.ours.size());
    compare_to_limit(state, at_least(0.8), rows.x, bytes, [&] { rows.by_stiva(); });
    cub_segmented_sum(rows.x, rows.offsets, rows.theirs)();
    require(state, are_equal(rows.ours, rows.theirs), "the two results differ");
  });
  add_benchmark(
      name + "/vs_cub",
      [=](benchmark::State& state) {
        const Rows rows(length);
        compare(
            state, at_least(1), [&] { rows.by_stiva(); },
            cub_segmented_sum(rows.x, rows.offsets, rows.theirs));
        require(state, are_equal(rows.ours, rows.theirs), "the two results differ");
      },
      9);
#else
  add_benchmark(
      name + "/vs_kokkos",
      [=](benchmark::State& state) {
        const Rows rows(length);
        const auto plain = [&] {
          Kokkos::parallel_for("plain", rows.ours.size(), rows);
          Kokkos::fence();
        };
        compare(state, at_least(1), [&] { rows.by_stiva(); }, plain);
        require(state, are_equal(rows.ours, rows.theirs), "the two results differ");
      },
      9);
#endif
}

const bool segments_added = [] {
  add_segments("1_to_15", [](double u) { return 1 + 15 * u; });
  add_segments("50_to_149", [](double u) { return 50 + 100 * u; });
  add_segments("4e6", [](double) { return 4e6; });
  add_segments("power_law", [](double u) { return 2 / std::max(1 - u, 2e-7); });
  return true;
}();

}  // namespace
}  // namespace stiva::perf
