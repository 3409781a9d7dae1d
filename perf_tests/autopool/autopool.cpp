// SPDX-License-Identifier: Apache-2.0
// Autopool's gains and costs, on whole processes as a user would start them. Both sides must end with the
// same result. To compare with Kokkos' own use of cudaMallocAsync, build finite_volume with such a Kokkos,
// and name that program in STIVA_ASYNC_APPLICATION.
#include <cmath>
#include <cstdlib>
#include <sstream>

#include <Kokkos_Macros.hpp>

#include "support/compare.hpp"
#include "support/process.hpp"

namespace stiva::perf {
namespace {

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
constexpr bool is_gpu_build = true;
#else
constexpr bool is_gpu_build = false;
#endif

using Command = std::vector<std::string>;

Command pooled(Command command) {
  command.insert(command.begin(), {STIVA_COMMAND, "autopool", "--"});
  return command;
}

/// The best that glibc can be told: never to unmap or trim.
Command tuned(Command command) {
  command.insert(command.begin(),
                 {"env", "GLIBC_TUNABLES=glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=68719476736"});
  return command;
}

Command application(const char* variant, int cells, const char* program = STIVA_MINI_APPLICATION) {
  const int steps = is_gpu_build ? 400 * 64 / cells : 32 * (64 * 64 * 64) / (cells * cells * cells);
  return {program, "--cells", std::to_string(cells), "--steps", std::to_string(steps), "--variant", variant};
}

struct Run {
  explicit Run(const Command& command) {
    const std::string output = output_of(command);
    // The mini-application's figure is the first number of the row that says "right".
    const std::size_t verdict = output.find(" right\n");
    const std::size_t row = verdict == std::string::npos ? 0 : output.rfind('\n', verdict);
    figure = std::stod(output.substr(output.find_first_of("0123456789", row)));
    std::istringstream words(output.substr(output.find("At the end:")));
    std::string line;
    std::getline(words, line);
    words.str(line);
    words.clear();
    for (std::string word; words >> word;) results.push_back(std::strtod(word.c_str(), nullptr));
  }

  /// Threads may add their sums up in any order.
  bool agrees_with(const Run& other) const {
    return std::ranges::equal(results, other.results,
                              [](double a, double b) { return std::abs(a - b) <= 1e-13 * std::abs(a); });
  }

  double figure;
  std::vector<double> results;
};

void add_speed_up(const std::string& name, Target target, const Command& with, const Command& baseline) {
  const auto body = [=](benchmark::State& state) {
    std::vector<double> times, baseline_times, speedups;
    for ([[maybe_unused]] auto round : state) {
      const Run before(baseline), after(with);
      require(state, after.agrees_with(before), "the results differ");
      baseline_times.push_back(before.figure);
      times.push_back(after.figure);
      speedups.push_back(before.figure / after.figure);
      state.SetIterationTime(after.figure * 1e-6);
    }
    state.counters["stiva_us"] = median(times);
    state.counters["baseline_us"] = median(baseline_times);
    report_ratio(state, median(speedups), target);
  };
  add_benchmark("autopool/" + name, body, 5);
}

void memory_held(benchmark::State& state) {
  for ([[maybe_unused]] auto round : state) {
    const Run own({STIVA_WORKLOADS, "growing"}), held(pooled({STIVA_WORKLOADS, "growing"}));
    require(state, held.agrees_with(own), "the results differ");
    state.counters["own_MiB"] = own.figure / 1024;
    state.counters["held_MiB"] = held.figure / 1024;
    report_ratio(state, held.figure / (1.5 * own.figure + 64 * 1024), at_most(1));
  }
}

bool add_autopool_benchmarks() {
  for (const int cells : {64, 128}) {
    const std::string name = "mini_application_" + std::to_string(cells);
    const Command plain = application("plain", cells);
    const bool has_targets = cells == 64;
    add_speed_up(name + "/vs_unpooled", is_gpu_build && has_targets ? at_least(4) : no_target, pooled(plain),
                 plain);
    add_speed_up(name + "/vs_views_made_once", !is_gpu_build && has_targets ? at_least(1 / 1.1) : no_target,
                 pooled(plain), application("once", cells));
    if (!is_gpu_build) add_speed_up(name + "/vs_glibc_tunables", at_least(1), pooled(plain), tuned(plain));
    if (const char* const async = std::getenv("STIVA_ASYNC_APPLICATION"))
      add_speed_up(name + "/vs_cudaMallocAsync", at_least(1), pooled(plain),
                   application("plain", cells, async));
  }
  const Command once = application("once", 64);
  add_speed_up("no_temporaries/vs_unpooled", at_least(1 / 1.01), pooled(once), once);
  add_speed_up("only_small_allocations/vs_unpooled", no_target, pooled({STIVA_WORKLOADS, "small"}),
               {STIVA_WORKLOADS, "small"});
  return add_benchmark("autopool/growing_sizes/resident_over_bound", memory_held, 1);
}

const bool are_added = add_autopool_benchmarks();

}  // namespace
}  // namespace stiva::perf
