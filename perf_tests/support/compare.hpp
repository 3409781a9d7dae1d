// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

namespace stiva::perf {

/// The bound that scripts/ratios.py prints beside a ratio.
struct Target {
  const char* counter;
  double bound;
};
inline Target at_least(double bound) { return {"at_least", bound}; }
inline Target at_most(double bound) { return {"at_most", bound}; }
inline constexpr Target no_target{nullptr, 0};
inline const Target no_slower = at_least(0.97);

inline std::string power_name(int log2) { return "2^" + std::to_string(log2); }

inline std::string size_name(std::int64_t bytes) {
  return bytes < 1024      ? std::to_string(bytes) + "B"
         : bytes < 1 << 20 ? std::to_string(bytes >> 10) + "KiB"
                           : std::to_string(bytes >> 20) + "MiB";
}

/// Registers `body(state)`, to be run for `rounds` iterations. Name it "work/size/vs_baseline".
template <class Body>
bool add_benchmark(const std::string& name, Body body, int rounds = 21) {
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns it
  benchmark::RegisterBenchmark(name.c_str(), body)->Iterations(rounds)->UseManualTime();
  return true;
}

inline void report_ratio(benchmark::State& state, double ratio, Target target) {
  state.counters["ratio"] = ratio;
  if (target.counter != nullptr) state.counters[target.counter] = target.bound;
}

/// A wrong result fails the benchmark, and scripts/ratios.py with it.
inline void require(benchmark::State& state, bool is_right, const char* what_went_wrong) {
  if (!is_right) state.SkipWithError(what_went_wrong);
}

/// Hides a constant from the optimiser.
inline std::size_t at_run_time(std::size_t value) {
  const volatile std::size_t hidden = value;
  return hidden;
}

/// Whether a request gave memory. The optimiser must assume that the memory is used.
inline bool is_real(const void* const memory) {
  benchmark::DoNotOptimize(memory);
  return memory != nullptr;
}

template <class Work>
double seconds_per_call(Work& work, long calls) {
  const auto start = std::chrono::steady_clock::now();
  for (long call = 0; call < calls; ++call) work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
         static_cast<double>(calls);
}

/// Warms `work` up, and finds how many calls fill two milliseconds.
template <class Work>
long calls_per_batch(Work& work) {
  seconds_per_call(work, 2);
  long calls = 1;
  while (seconds_per_call(work, calls) * static_cast<double>(calls) < 2e-3) calls *= 2;
  return calls;
}

inline double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values[static_cast<std::size_t>(static_cast<double>(values.size()) * share)];
}

inline double median(const std::vector<double>& values) { return quantile(values, 0.5); }

/// The median of the rounds' speed-ups, and their spread.
inline void report_times(benchmark::State& state, Target target, const std::vector<double>& stiva_times,
                         const std::vector<double>& baseline_times) {
  std::vector<double> speedups(stiva_times.size());
  std::ranges::transform(baseline_times, stiva_times, speedups.begin(), std::divides());
  if (speedups.empty()) return;
  state.counters["stiva_us"] = median(stiva_times) * 1e6;
  state.counters["baseline_us"] = median(baseline_times) * 1e6;
  report_ratio(state, median(speedups), target);
  state.counters["lower_quartile"] = quantile(speedups, 0.25);
  state.counters["upper_quartile"] = quantile(speedups, 0.75);
}

/// Times batches of the two in turn, so that a drifting machine slows both alike, and reports the median
/// speed-up: the baseline's time, multiplied by `baseline_scale`, over Stiva's. Each must wait for its own
/// work.
template <class Stiva, class Baseline>
void compare(benchmark::State& state, Target target, Stiva stiva, Baseline baseline,
             double baseline_scale = 1) {
  const long stiva_calls = calls_per_batch(stiva);
  const long baseline_calls = calls_per_batch(baseline);
  std::vector<double> stiva_times, baseline_times;
  for ([[maybe_unused]] auto round : state) {
    baseline_times.push_back(seconds_per_call(baseline, baseline_calls) * baseline_scale);
    stiva_times.push_back(seconds_per_call(stiva, stiva_calls));
    state.SetIterationTime(stiva_times.back());
  }
  report_times(state, target, stiva_times, baseline_times);
}

/// Times both, and checks that they return the same.
template <class Stiva, class Baseline>
void compare_values(benchmark::State& state, Target target, Stiva stiva, Baseline baseline) {
  double ours = 0, theirs = 1;
  compare(state, target, [&] { ours = stiva(); }, [&] { theirs = baseline(); });
  require(state, std::abs(ours - theirs) <= 1e-12 * std::abs(theirs), "the two results differ");
}

}  // namespace stiva::perf
