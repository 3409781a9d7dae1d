// SPDX-License-Identifier: Apache-2.0
#include <stiva/parallel_scan.hpp>

#include "baselines/cub.hpp"
#include "support/vectors.hpp"

namespace stiva::perf {
namespace {

template <class T>
struct ExclusiveSum {
  Kokkos::View<const T*> x;
  Kokkos::View<T*> out;
  KOKKOS_FUNCTION void operator()(int i, T& partial, bool is_final) const {
    if (is_final) out(i) = partial;
    partial += x(i);
  }
};

/// Keeps the particles that a costly test passes.
struct CostlyCompaction {
  Vector x;
  Kokkos::View<int*> out;
  KOKKOS_FUNCTION void operator()(int i, int& place, bool is_final) const {
    double y = x(i) + (i & 63) / 64.0;
    for (int step = 0; step < 8; ++step) y = Kokkos::sin(3 * y);
    if (y <= 0) return;
    if (is_final) out(place) = i;
    ++place;
  }
};

/// Keeps the indices whose sixth successor, by random links, is in the upper half.
struct GatheringCompaction {
  Kokkos::View<int*> links, out;

  GatheringCompaction(const Kokkos::View<int*>& memory, const Kokkos::View<int*>& kept)
      : links(memory), out(kept) {
    draw();
  }
  void draw() const {
    const auto next = links;
    Kokkos::parallel_for(
        "links", next.size(), KOKKOS_LAMBDA(int i) { next(i) = static_cast<int>(mixed(i) % next.size()); });
  }
  KOKKOS_FUNCTION void operator()(int i, int& place, bool is_final) const {
    int at = i;
    for (int step = 0; step < 6; ++step) at = links(at);
    if (at < links.extent_int(0) / 2) return;
    if (is_final) out(place) = i;
    ++place;
  }
};

/// Three sums at once.
struct Triple {
  double sums[3] = {};
  KOKKOS_FUNCTION void operator+=(const Triple& other) {
    for (int k = 0; k < 3; ++k) sums[k] += other.sums[k];
  }
  KOKKOS_FUNCTION bool operator!=(const Triple& other) const {
    return sums[0] != other.sums[0] || sums[1] != other.sums[1] || sums[2] != other.sums[2];
  }
};

struct SumOfStructs {
  Vector x;
  Kokkos::View<Triple*> out;
  KOKKOS_FUNCTION void operator()(int i, Triple& partial, bool is_final) const {
    partial += Triple{{1, x(i), x(i) * (i & 7)}};
    if (is_final) out(i) = partial;
  }
};

template <class Functor, class Input, class Value>
void add_scan_against_kokkos(const std::string& name, int log2, Target target) {
  add_benchmark(
      name + "/" + power_name(log2) + "/vs_kokkos",
      [=](benchmark::State& state) {
        const int count = 1 << log2;
        const auto x = signs<Input>(count);
        const Functor ours{x, Kokkos::View<Value*>("ours", count)},
            theirs{x, Kokkos::View<Value*>("theirs", count)};
        Value our_total{}, their_total{};
        stiva::parallel_scan("ours", count, ours, our_total);
        // Both are timed on one output, as its place in memory can move a CPU's time by a tenth.
        compare(
            state, target, [&] { stiva::parallel_scan("ours", count, theirs, our_total); },
            [&] { Kokkos::parallel_scan("plain", count, theirs, their_total); });
        Kokkos::parallel_scan("plain", count, theirs, their_total);
        require(state, !(our_total != their_total) && are_equal(ours.out, theirs.out),
                "the two results differ");
      },
      11);
}

template <class T>
void add_scans(const std::string& type) {
  for (const int log2 : {6, 10, 13, 16, 20, 24}) {
    add_scan_against_kokkos<ExclusiveSum<T>, T, T>(
        "scan_with_total_" + type, log2, log2 <= 20 ? on_a_gpu(log2 == 20 ? 2 : 1.2, no_slower) : no_slower);
  }
  for (const int log2 : {10, 16}) {
    add_benchmark("scan_" + type + "/" + power_name(log2) + "/vs_kokkos", [=](benchmark::State& state) {
      const int count = 1 << log2;
      const ExclusiveSum<T> ours{signs<T>(count), Kokkos::View<T*>("ours", count)},
          theirs{ours.x, Kokkos::View<T*>("theirs", count)};
      const Exec exec;
      compare(
          state, no_slower,
          [&] {
            stiva::parallel_scan("ours", count, ours);
            exec.fence();
          },
          [&] {
            Kokkos::parallel_scan("plain", count, theirs);
            exec.fence();
          });
      require(state, are_equal(ours.out, theirs.out), "the two results differ");
    });
  }
#ifdef KOKKOS_ENABLE_CUDA
  for (const int log2 : {20, 22, 24, 28}) {
    add_benchmark("scan_" + type + "/" + power_name(log2) + "/vs_cub", [=](benchmark::State& state) {
      const int count = 1 << log2;
      const auto x = signs<T>(count);
      const Kokkos::View<T*> ours("ours", count), theirs("theirs", count);
      const Exec exec;
      const auto scan = [&] {
        stiva::parallel_scan("ours", count, ExclusiveSum<T>{x, ours});
        exec.fence();
      };
      compare(state, at_least(std::is_integral_v<T> ? 0.95 : 0.9), scan, cub_exclusive_sum(x, theirs));
      require(state, are_equal(ours, theirs), "the two results differ");
    });
  }
#endif
}

#ifdef KOKKOS_ENABLE_CUDA
struct Compaction {
  Kokkos::View<double*> x, out;
  KOKKOS_FUNCTION void operator()(int i, int& place, bool is_final) const {
    if (x(i) <= 0) return;
    if (is_final) out(place) = x(i);
    ++place;
  }
};

void compact_half(benchmark::State& state) {
  constexpr int count = 1 << 26;
  const Kokkos::View<double*> x = signs<double>(count), ours("ours", count), theirs("theirs", count);
  const Kokkos::View<int> kept("kept");
  const Exec exec;
  const auto scan = [&] {
    stiva::parallel_scan("ours", count, Compaction{x, ours}, kept);
    exec.fence();
  };
  compare(state, at_least(0.9), scan, cub_select(x, theirs));
  require(state, are_equal(ours, theirs), "the two results differ");
}
#endif

const bool scans_added = [] {
#ifdef KOKKOS_ENABLE_CUDA
  add_benchmark("scan_compaction/2^26/vs_cub", compact_half);
#endif
  for (const int log2 : {12, on_gpu ? 20 : 16, on_gpu ? 26 : 20})
    add_scan_against_kokkos<GatheringCompaction, int, int>("scan_gathering", log2,
                                                           log2 == 26 ? at_least(1.3) : no_slower);
  for (const int log2 : {10, 16, 22})
    add_scan_against_kokkos<SumOfStructs, double, Triple>("scan_of_structs", log2, no_slower);
  add_scans<int>("int");
  add_scans<double>("double");
  for (const int log2 : {10, 14, 18, on_gpu ? 22 : 16})
    add_scan_against_kokkos<CostlyCompaction, double, int>("scan_costly_compaction", log2, no_slower);
  return true;
}();

}  // namespace
}  // namespace stiva::perf
