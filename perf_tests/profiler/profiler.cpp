// SPDX-License-Identifier: Apache-2.0
// The profiler's costs, measured on whole processes as a user would start them.
#include <filesystem>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "support/backend.hpp"
#include "support/mini_application.hpp"
#include "support/process.hpp"

namespace stiva::perf {
namespace {

namespace fs = std::filesystem;

/// A temporary directory for profiles.
class Workbench {
 public:
  Workbench() { fs::create_directory(directory_); }
  Workbench(const Workbench&) = delete;
  Workbench& operator=(const Workbench&) = delete;
  ~Workbench() {
    std::error_code ignored;
    fs::remove_all(directory_, ignored);
  }

  std::string path(const std::string& name) const { return directory_ / name; }

  /// What to put in front of a program.
  Command profiler() const { return {STIVA_COMMAND, "run", "-o", path("profile.json"), "--"}; }

  std::string replay(const std::string& events) const {
    Command command = profiler();
    command.insert(command.end(), {STIVA_REPLAY, "--real-clock"});
    return output_of(command, events);
  }

  nlohmann::json report() const {
    return nlohmann::json::parse(output_of({STIVA_COMMAND, "report", "--json", path("profile.json")}));
  }

  bool reports(const std::string& words) const {
    return output_of({STIVA_COMMAND, "report", path("profile.json")}).find(words) != std::string::npos;
  }

 private:
  fs::path directory_ = fs::temp_directory_path() / ("stiva-perf-" + std::to_string(getpid()));
};

#ifdef STIVA_MINI_APPLICATION
constexpr int mini_rounds = 9;

/// At least 0.2 s of steps, or the noise of starting a process is larger than what is measured.
int steps_of(const std::string& variant) {
  if (!on_gpu) return 100;
  return variant == "plain" ? 200 : 2000;
}

struct Timing {
  double whole = 0;  ///< seconds, from the start of the process to its end
  double steps = 0;  ///< seconds, by the application's own timer
};

/// The application checks its own result, and fails if that is wrong.
Timing time_mini_application(Command command, const std::string& variant) {
  command.insert(command.end(), {STIVA_MINI_APPLICATION, "--steps", std::to_string(steps_of(variant)),
                                 "--variant", variant});
  std::string output;
  auto run = [&] { output = output_of(command); };
  const double whole = seconds_per_call(run, 1);
  return {whole, microseconds_per_step(output) * 1e-6 * steps_of(variant)};
}

struct Round {
  Timing alone;
  Timing profiled;
  double measured_saving = 0;   ///< seconds that autopool takes off the steps
  double estimated_saving = 0;  ///< seconds, by the report
};

/// A process takes long to start on a GPU, so the benchmarks of one variant share their runs.
const std::vector<Round>& rounds_of(const std::string& variant) {
  static std::map<std::string, std::vector<Round>> known;
  std::vector<Round>& rounds = known[variant];
  const Workbench bench;
  while (rounds.size() < mini_rounds) {
    // Each goes first in turn, since a process may pay for the end of the one before it.
    Round round;
    const bool is_alone_first = rounds.size() % 2 == 0;
    if (is_alone_first) round.alone = time_mini_application({}, variant);
    round.profiled = time_mini_application(bench.profiler(), variant);
    if (!is_alone_first) round.alone = time_mini_application({}, variant);
    const nlohmann::json report = bench.report();
    if (report.at("labels").at(0).at("count") < steps_of(variant))
      throw std::runtime_error("the profile lacks steps");
    if (variant == "plain") {
      if (report.at("temporaries").at(0).at("sites").empty()) throw std::runtime_error("no call stacks");
      round.estimated_saving = report.at("gain").at("saving_ns").get<double>() * 1e-9;
      round.measured_saving =
          round.alone.steps - time_mini_application({STIVA_COMMAND, "autopool", "--"}, variant).steps;
    }
    rounds.push_back(round);
  }
  return rounds;
}

/// `seconds(round)` gives Stiva's figure and the baseline's.
template <class Seconds>
void compare_rounds(benchmark::State& state, Target target, const std::string& variant, Seconds seconds) {
  std::vector<double> own, baselines;
  for (const Round& round : rounds_of(variant)) {
    const auto [figure, baseline] = seconds(round);
    own.push_back(figure);
    baselines.push_back(baseline);
  }
  for ([[maybe_unused]] auto once : state) state.SetIterationTime(median(own));
  report_times(state, target, own, baselines);
}

bool add_overhead(const std::string& variant, const std::string& part, double Timing::* time) {
  const auto body = [=](benchmark::State& state) {
    const auto seconds = [=](const Round& round) {
      return std::pair(round.profiled.*time, round.alone.*time);
    };
    compare_rounds(state, at_least(1 / 1.05), variant, seconds);
  };
  return add_benchmark("profiler/mini_application_" + variant + '/' + part + "/vs_unprofiled", body, 1);
}
const bool overheads = add_overhead("plain", "steps", &Timing::steps) &&
                       add_overhead("plain", "whole_process", &Timing::whole) &&
                       add_overhead("stiva", "steps", &Timing::steps) &&
                       add_overhead("stiva", "whole_process", &Timing::whole);

const bool estimate = add_benchmark(
    "profiler/mini_application_plain/estimated_saving/vs_measured",
    [](benchmark::State& state) {
      compare_rounds(state, at_least(1 / 1.5), "plain", [](const Round& round) {
        return std::pair(round.estimated_saving, round.measured_saving);
      });
      const double ratio = state.counters["ratio"];
      if (ratio > 1) {  // a ratio shows one bound: the nearer one
        state.counters.erase("at_least");
        report_ratio(state, ratio, at_most(1.5));
      }
    },
    1);
#endif

/// A million rounds of ten events. With a new name each round, every table of the plug-in fills up.
bool add_memory(const std::string& name, long names) {
  const auto body = [=](benchmark::State& state) {
    const Workbench bench;
    double resident_mib = 0;
    auto play = [&] {
      const std::string events = "churn 1 1000000 " + std::to_string(names) + " finalize resident";
      resident_mib = std::stod(bench.replay(events)) / 1024;
    };
    for ([[maybe_unused]] auto round : state) state.SetIterationTime(seconds_per_call(play, 1));
    state.counters["resident_MiB"] = resident_mib;
    report_ratio(state, resident_mib / 100, at_most(1));
    require(state, bench.reports("1000000 short-lived allocations of 953.67 MiB"),
            "the totals are not exact");
  };
  return add_benchmark("profiler/1e7_events_" + name + "/memory_over_100MiB", body, 1);
}
const bool memories = add_memory("100_names", 100) && add_memory("1e6_names", 1000000);

/// Ranks that each ran long enough to fill their timelines, with 100 labels and regions in each of two
/// spaces.
class Ranks {
 public:
  Ranks() {
    bench_.replay("churn 1 100000 100 finalize");
    for (int rank = 0; rank < 1000; ++rank) {
      files_.push_back(bench_.path(std::to_string(rank) + ".json"));
      fs::copy_file(bench_.path("profile.json"), files_.back());
    }
  }

  void report(benchmark::State& state, int ranks) const {
    Command command{STIVA_COMMAND, "report"};
    command.insert(command.end(), files_.begin(), files_.begin() + ranks);
    const std::string total = ' ' + std::to_string(ranks * 100000L) + " short-lived";
    require(state, output_of(command).find(total) != std::string::npos, "the ranks do not add up");
  }

 private:
  Workbench bench_;
  Command files_;
};

/// Times one report over 1000 ranks a round, against `baseline_seconds`.
template <class Baseline>
bool add_report(const std::string& baseline_name, Target target, Baseline baseline_seconds) {
  const auto body = [=](benchmark::State& state) {
    const Ranks ranks;
    auto all = [&] { ranks.report(state, 1000); };
    std::vector<double> times, baselines;
    for ([[maybe_unused]] auto round : state) {
      baselines.push_back(baseline_seconds(state, ranks));
      times.push_back(seconds_per_call(all, 1));
      state.SetIterationTime(times.back());
    }
    report_times(state, target, times, baselines);
  };
  return add_benchmark("profiler/report_1000_ranks/" + baseline_name, body, 3);
}

const bool within_limit =
    add_report("vs_10_seconds", at_least(1), [](benchmark::State&, const Ranks&) { return 10.0; });

// Linear time gives 1, and quadratic time 0.1.
const bool linear =
    add_report("vs_10_reports_of_100", at_least(0.8), [](benchmark::State& state, const Ranks& ranks) {
      auto tenth = [&] { ranks.report(state, 100); };
      return 10 * seconds_per_call(tenth, 10);
    });

}  // namespace
}  // namespace stiva::perf
