// SPDX-License-Identifier: Apache-2.0
// Autopool's gains and costs, on whole processes as a user would start them. Both sides must end with the
// same result. To compare with Kokkos' own use of cudaMallocAsync, build finite_volume with such a Kokkos,
// and name that program in STIVA_ASYNC_APPLICATION.
#include <cmath>
#include <cstdlib>
#include <memory>
#include <sstream>

#include "support/backend.hpp"
#include "support/mini_application.hpp"
#include "support/process.hpp"

namespace stiva::perf {
namespace {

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
  const int steps = on_gpu ? 400 * 64 / cells : 32 * (64 * 64 * 64) / (cells * cells * cells);
  return {program, "--cells", std::to_string(cells), "--steps", std::to_string(steps), "--variant", variant};
}

struct Run {
  explicit Run(const Command& command) {
    const std::string output = output_of(command);
    const std::string workload = "Figure:";
    figure = output.starts_with(workload) ? std::stod(output.substr(workload.size()))
                                          : microseconds_per_step(output);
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

struct Baseline {
  std::string name;
  Target target;
  Command command;
};

/// Runs one command and its baselines in turn. A process takes a second to start on a GPU, so the comparisons
/// share their rounds.
class Comparison {
 public:
  Comparison(Command command, std::vector<Baseline> baselines)
      : command_(std::move(command)), baselines_(std::move(baselines)), baseline_times_(baselines_.size()) {}

  void report(benchmark::State& state, std::size_t baseline) {
    while (times_.size() < rounds) run_round();
    require(state, results_agree_, "the results differ");
    for ([[maybe_unused]] auto once : state) state.SetIterationTime(median(times_));
    report_times(state, baselines_[baseline].target, times_, baseline_times_[baseline]);
  }

 private:
  static constexpr std::size_t rounds = 5;

  void run_round() {
    const Run own(command_);
    times_.push_back(own.figure * 1e-6);
    for (std::size_t i = 0; i < baselines_.size(); ++i) {
      const Run other(baselines_[i].command);
      baseline_times_[i].push_back(other.figure * 1e-6);
      results_agree_ = results_agree_ && own.agrees_with(other);
    }
  }

  Command command_;
  std::vector<Baseline> baselines_;
  std::vector<double> times_;
  std::vector<std::vector<double>> baseline_times_;
  bool results_agree_ = true;
};

void add_comparison(const std::string& name, const Command& command, const std::vector<Baseline>& baselines) {
  const auto comparison = std::make_shared<Comparison>(command, baselines);
  for (std::size_t i = 0; i < baselines.size(); ++i)
    add_benchmark(
        "autopool/" + name + "/vs_" + baselines[i].name,
        [=](benchmark::State& state) { comparison->report(state, i); }, 1);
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
    const Command plain = application("plain", cells);
    const bool has_targets = cells == 64;
    std::vector<Baseline> baselines{
        {"unpooled", on_gpu && has_targets ? at_least(4) : no_target, plain},
        {"views_made_once", !on_gpu && has_targets ? at_least(1 / 1.1) : no_target,
         application("once", cells)}};
    if (!on_gpu) baselines.push_back({"glibc_tunables", at_least(1), tuned(plain)});
    if (const char* const async = std::getenv("STIVA_ASYNC_APPLICATION"))
      baselines.push_back({"cudaMallocAsync", at_least(1), application("plain", cells, async)});
    add_comparison("mini_application_" + std::to_string(cells), pooled(plain), baselines);
  }
  const Command drop_in = application("plain", 64, STIVA_DROP_IN_APPLICATION);
  Command switched_off = drop_in;
  switched_off.insert(switched_off.begin(), {"env", "STIVA_DROP_IN=0"});
  add_comparison("in_the_drop_in/mini_application_64", drop_in,
                 {{"switched_off", no_slower, switched_off},
                  {"autopool_alone", at_least(1), pooled(application("plain", 64))}});
  const Command once = application("once", 64);
  add_comparison("no_temporaries", pooled(once), {{"unpooled", at_least(1 / 1.01), once}});
  const Command small{STIVA_WORKLOADS, "small"};
  add_comparison("only_small_allocations", pooled(small), {{"unpooled", at_least(1 / 1.01), small}});
  const Command refining{STIVA_WORKLOADS, "refining"};
  add_comparison("changing_sizes", pooled(refining),
                 {{"unpooled", no_slower, refining}, {"glibc_tunables", no_slower, tuned(refining)}});
  return add_benchmark("autopool/growing_sizes/resident_over_bound", memory_held, 1);
}

const bool are_added = add_autopool_benchmarks();

}  // namespace
}  // namespace stiva::perf
