// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <random>
#include <vector>

#include <stiva/deep_copy.hpp>

#include "baselines/blas.hpp"
#include "baselines/cuda.hpp"
#include "baselines/sums.hpp"

// Reductions of a whole contiguous View.
namespace stiva::perf {
namespace {

Target sum_target_against_kokkos(int log2) {
  if (on_gpu) return log2 <= 20 ? at_least(1.5) : no_target;
  return log2 == 16 ? at_least(5) : log2 == 26 ? at_least(1.5) : no_target;
}

#ifdef KOKKOS_ENABLE_CUDA
/// Compares the device's time for each, without the launch and the delivery.
void compare_on_device(benchmark::State& state, const std::function<void()>& stiva,
                       const std::function<void()>& baseline) {
  std::vector<double> stiva_times, baseline_times;
  for ([[maybe_unused]] auto round : state) {
    baseline_times.push_back(device_seconds(baseline));
    stiva_times.push_back(device_seconds(stiva));
    state.SetIterationTime(stiva_times.back());
  }
  report_times(state, no_target, stiva_times, baseline_times);
}
#endif

template <class T>
void add_sum(const std::string& type, int log2) {
  const std::string name = "sum_" + type + "/" + power_name(log2);
  const auto against = [=](const std::string& baseline, Target target, auto set_up) {
    add_benchmark(name + "/vs_" + baseline, [=](benchmark::State& state) {
      const Exec exec;
      const auto x = signs<T>(std::int64_t{1} << log2);
      compare_values(state, target, [&] { return sum(exec, x); }, set_up(x));
      state.counters["bytes"] = static_cast<double>(x.size() * sizeof(T));
    });
  };
  against("kokkos", sum_target_against_kokkos(log2),
          [](const Kokkos::View<T*>& x) { return [x] { return kokkos_sum(x); }; });
#ifdef KOKKOS_ENABLE_CUDA
  against("cub", at_least(log2 <= 20 ? 1 : 0.98), [](const Kokkos::View<T*>& x) { return cub_sum<T>(x); });
  if (log2 > 22) return;
  add_benchmark(name + "/kernels_alone/vs_cub", [=](benchmark::State& state) {
    const Exec exec;
    const auto x = signs<T>(std::int64_t{1} << log2);
    const Kokkos::View<T> ours("ours"), theirs("theirs");
    compare_on_device(state, [&] { sum(exec, x, ours); }, cub_sum_into<T>(x, theirs.data()));
    require(state, stiva::read(exec, ours) == stiva::read(exec, theirs), "the two results differ");
  });
#endif
}

/// What is known of the input of the named reductions: signs, but for one 4 and one -8.
struct Facts {
  double sum, product;
  static constexpr std::int64_t highest_at = large / 3, lowest_at = large - 5;
};

template <class Reduce>
void add_named(const std::string& name, Reduce is_right) {
  add_benchmark(name + "/" + power_name(log2_large) + "/vs_limit", [=](benchmark::State& state) {
    const Exec exec;
    const auto x = signs<double>(large);
    const auto set = [&](std::int64_t i, double value) { Kokkos::deep_copy(Kokkos::subview(x, i), value); };
    set(Facts::highest_at, 1);
    set(Facts::lowest_at, -1);
    const double sum_of_signs = kokkos_sum(x);
    set(Facts::highest_at, 4);
    set(Facts::lowest_at, -8);
    const bool odd_negatives = std::fmod((large - sum_of_signs) / 2, 2) != 0;
    const Facts facts{sum_of_signs - 4, odd_negatives ? -32.0 : 32.0};
    bool right = true;
    compare_to_limit(state, share_of_limit, x, 8.0 * large,
                     [&] { right = is_right(exec, x, facts) && right; });
    require(state, right, "wrong result");
  });
}

/// Random values, so that the search for the index goes half-way on average.
void add_positions_in_cache() {
  const auto add = [](const std::string& name, auto find, auto is_before) {
    add_benchmark(name + "/2^14/vs_sum", [=](benchmark::State& state) {
      const HostExec exec;
      std::mt19937 random(1);
      std::vector<double> values(1 << 14);
      for (double& value : values) value = std::generate_canonical<double, 53>(random);
      const Kokkos::View<const double*, HostExec> x(values.data(), values.size());
      std::int64_t index = -1;
      compare(
          state, at_least(1.0 / 3), [&] { index = find(exec, x).index; },
          [&] { benchmark::DoNotOptimize(sum(exec, x)); });
      require(state, index == std::ranges::min_element(values, is_before) - values.begin(), "wrong index");
    });
  };
  add("argmin", [](const auto& exec, const auto& x) { return argmin(exec, x); }, std::less());
  add("argmax", [](const auto& exec, const auto& x) { return argmax(exec, x); }, std::greater());
}

void add_named_reductions() {
  constexpr double squares = large + 15 + 63;
  add_named("product", [](const Exec& e, const Vector& x, Facts f) { return product(e, x) == f.product; });
  add_named("min", [](const Exec& e, const Vector& x, Facts) { return min(e, x) == -8; });
  add_named("max", [](const Exec& e, const Vector& x, Facts) { return max(e, x) == 4; });
  add_named("norm1", [](const Exec& e, const Vector& x, Facts) { return norm1(e, x) == large + 10; });
  add_named("norm2", [](const Exec& e, const Vector& x, Facts) { return norm2(e, x) == std::sqrt(squares); });
  add_named("norm_inf", [](const Exec& e, const Vector& x, Facts) { return norm_inf(e, x) == 8; });
  add_named("any", [](const Exec& e, const Vector& x, Facts) { return any(e, x); });
  add_named("all", [](const Exec& e, const Vector& x, Facts) { return all(e, x); });
  add_named("count_nonzero",
            [](const Exec& e, const Vector& x, Facts) { return count_nonzero(e, x) == large; });
  add_named("argmin",
            [](const Exec& e, const Vector& x, Facts) { return argmin(e, x).index == Facts::lowest_at; });
  add_named("argmax",
            [](const Exec& e, const Vector& x, Facts) { return argmax(e, x).index == Facts::highest_at; });
  add_named("statistics", [](const Exec& e, const Vector& x, Facts f) {
    const auto found = statistics(e, x);
    return found.sum == f.sum && std::abs(found.variance - squares / large + found.mean * found.mean) < 1e-9;
  });
  add_benchmark("dot/" + power_name(log2_large - 1) + "/vs_limit", [](benchmark::State& state) {
    const Vector both = signs<double>(large);
    const Vector x(both.data(), large / 2), y(both.data() + large / 2, large / 2);
    double found = 0;
    compare_to_limit(state, share_of_limit, both, 8.0 * large, [&] { found = dot(Exec(), x, y); });
    require(state, found == kokkos_dot(x, y), "wrong result");
  });
}

/// `stiva` and `set_up` take two vectors.
template <class Stiva, class SetUp>
void add_against_library(const std::string& name, const std::string& library, Stiva stiva, SetUp set_up) {
  for (const int log2 : {16, log2_large - 1}) {
    add_benchmark((name + "/" + power_name(log2) + "/vs_").append(library), [=](benchmark::State& state) {
      const Exec exec;
      const std::int64_t count = std::int64_t{1} << log2;
      const Vector both = signs<double>(2 * count);
      const Vector x(both.data(), count), y(both.data() + count, count);
      compare_values(state, at_least(1), [&] { return stiva(exec, x, y); }, set_up(x, y));
    });
  }
}

void add_libraries() {
  [[maybe_unused]] const auto our_dot = [](auto& exec, auto& x, auto& y) { return dot(exec, x, y); };
  [[maybe_unused]] const auto our_norm2 = [](auto& exec, auto& x, auto&) { return norm2(exec, x); };
#if defined(KOKKOS_ENABLE_CUDA)
  add_against_library("dot", "cublas", our_dot, cublas_dot);
  add_against_library("norm2", "cublas", our_norm2, [](auto& x, auto&) { return cublas_norm2(x); });
#elif defined(STIVA_PERF_HAS_KOKKOS_KERNELS)
  add_against_library("dot", "kokkos_kernels", our_dot, kernels_dot);
  add_against_library(
      "norm1", "kokkos_kernels", [](auto& exec, auto& x, auto&) { return norm1(exec, x); },
      [](auto& x, auto&) { return kernels_norm1(x); });
  add_against_library("norm2", "kokkos_kernels", our_norm2, [](auto& x, auto&) { return kernels_norm2(x); });
  add_against_library(
      "norm_inf", "kokkos_kernels", [](auto& exec, auto& x, auto&) { return norm_inf(exec, x); },
      [](auto& x, auto&) { return kernels_norm_inf(x); });
#endif
}

const bool whole_views_added = [] {
  for (int log2 = 10; log2 <= log2_large; log2 += 2) add_sum<double>("double", log2);
  for (const int log2 : {10, 16, 20, 24, log2_large}) add_sum<float>("float", log2);
  if (!on_gpu) add_positions_in_cache();
  add_named_reductions();
  add_libraries();
  return true;
}();

}  // namespace
}  // namespace stiva::perf
