// SPDX-License-Identifier: Apache-2.0
#include <map>
#include <sstream>

#include <Kokkos_ScatterView.hpp>

#include <stiva/scatter.hpp>

#include "baselines/sums.hpp"
#include "support/process.hpp"

namespace stiva::perf {
namespace {

constexpr int log2_keyed = on_gpu ? 26 : 24;

struct Keyed {
  static constexpr int elements = 1 << log2_keyed;

  Kokkos::View<double*> x = signs<double>(elements);
  Kokkos::View<int*> keys{"keys", elements};
  Kokkos::View<double*> ours, theirs, doubled;
  Kokkos::Experimental::ScatterView<double*> scatter;  ///< made once, with its copies on a CPU

  Keyed(int log2_keys, bool is_sorted)
      : ours("ours", 1 << log2_keys),
        theirs("theirs", 1 << log2_keys),
        doubled("doubled", 1 << log2_keys),
        scatter(theirs) {
    draw(log2_keys, is_sorted);
  }
  void draw(int log2_keys, bool is_sorted) const {
    const auto key = keys;
    const auto value = x;
    Kokkos::parallel_for(
        "draw", elements, KOKKOS_LAMBDA(int i) {
          // Sizes vary, and sums are still exact.
          value(i) *= 1 << mixed(i + elements) % 20;
          key(i) = is_sorted ? i >> (log2_keyed - log2_keys) : static_cast<int>(mixed(i) >> (32 - log2_keys));
        });
  }

  void by_scatter_add() const {
    const auto key = keys;
    const auto value = x;
    scatter_add(
        "stiva", elements, KOKKOS_LAMBDA(int i, Scatter<double>& into) { into.add(key(i), value(i)); }, ours);
    Kokkos::fence();
  }
  void reproducibly() const {
    const auto key = keys;
    const auto value = x;
    scatter_add(
        "stiva", elements, reproducible,
        KOKKOS_LAMBDA(int i, Scatter<double>& into) { into.add(key(i), value(i)); }, theirs);
    Kokkos::fence();
  }
  void into_both() const {
    const auto key = keys;
    const auto value = x;
    scatter_add(
        "stiva", elements,
        KOKKOS_LAMBDA(int i, Scatter<double>& first, Scatter<double>& second) {
          first.add(key(i), value(i));
          second.add(key(i), 2 * value(i));
        },
        theirs, doubled);
    Kokkos::fence();
  }
  void by_scatter_view() {
    const auto key = keys;
    const auto value = x;
    const auto into = scatter;
    Kokkos::parallel_for("plain", elements, KOKKOS_LAMBDA(int i) { into.access()(key(i)) += value(i); });
    Kokkos::Experimental::contribute(theirs, scatter);
    scatter.reset_except(theirs);
    Kokkos::fence();
  }
  void by_key_sum() const {
    sum(Exec(), x, by_key(keys), theirs);
    Kokkos::fence();
  }

  /// Whether one scatter_add gives what `other` does.
  template <class Other>
  bool agrees(const Other& other) const {
    Kokkos::deep_copy(ours, 0);
    Kokkos::deep_copy(theirs, 0);
    by_scatter_add();
    other();
    return are_equal(ours, theirs);
  }
};

/// Seconds for each row. PyTorch starts once, as that takes several seconds.
const std::map<std::string, double>& torch_times() {
  static const auto times = [] {
    std::map<std::string, double> rows;
    std::istringstream text(output_of({"python3", STIVA_TORCH_BASELINE, std::to_string(log2_keyed)}));
    for (std::string row; text >> row;) text >> rows[row];
    return rows;
  }();
  return times;
}

void add_keys(int log2_keys, bool is_sorted) {
  const std::string row = power_name(log2_keys) + (is_sorted ? "_sorted" : "_random");
  constexpr double bytes = 12.0 * Keyed::elements;
  add_benchmark(
      "scatter_add/" + row + "/vs_scatter_view",
      [=](benchmark::State& state) {
        Keyed work(log2_keys, is_sorted);
        compare(state, at_least(0.95), [&] { work.by_scatter_add(); }, [&] { work.by_scatter_view(); });
        require(state, work.agrees([&] { work.by_scatter_view(); }), "the two results differ");
      },
      7);
  add_benchmark(
      "scatter_add_reproducible/" + row + "/vs_plain",
      [=](benchmark::State& state) {
        const Keyed work(log2_keys, is_sorted);
        compare(state, at_least(1.0 / 3), [&] { work.reproducibly(); }, [&] { work.by_scatter_add(); });
        require(state, work.agrees([&] { work.reproducibly(); }), "the two results differ");
      },
      5);
  add_benchmark(
      "scatter_add_two_outputs/" + row + "/vs_two_calls",
      [=](benchmark::State& state) {
        const Keyed work(log2_keys, is_sorted);
        compare(state, no_target, [&] { work.into_both(); }, [&] { work.by_scatter_add(); }, 2);
        require(state, work.agrees([&] { work.into_both(); }), "the two results differ");
      },
      5);
  if (!on_gpu) return;
  add_benchmark("scatter_add/" + row + "/vs_limit", [=](benchmark::State& state) {
    const Keyed work(log2_keys, is_sorted);
    const Target target = is_sorted || log2_keys == 4 ? at_least(0.5)
                          : log2_keys == 10           ? at_least(0.3)
                                                      : no_target;
    compare_to_limit(state, target, work.x, bytes, [&] { work.by_scatter_add(); });
    require(state, work.agrees([&] { work.by_key_sum(); }), "the two results differ");
  });
  add_benchmark(
      "sum_by_key/" + row + "/vs_pytorch",
      [=](benchmark::State& state) {
        const bool has_torch = torch_times().contains(row);
        const Keyed work(log2_keys, is_sorted);
        auto run = [&] { work.by_key_sum(); };
        const long calls = calls_per_batch(run);
        std::vector<double> times;
        for ([[maybe_unused]] auto round : state)
          state.SetIterationTime(times.emplace_back(seconds_per_call(run, calls)));
        require(state, has_torch, "the baseline needs PyTorch with CUDA");
        if (has_torch)
          report_times(state, at_least(4), times, std::vector(times.size(), torch_times().at(row)));
        require(state, work.agrees(run), "the two results differ");
      },
      9);
}

const bool keys_added = [] {
  for (const int log2_keys : {4, 10, 16, 22}) {
    add_keys(log2_keys, false);
    add_keys(log2_keys, true);
  }
  return true;
}();

}  // namespace
}  // namespace stiva::perf
