// SPDX-License-Identifier: Apache-2.0
// The profiler's costs, measured on whole processes as a user would start them.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <Kokkos_Core_fwd.hpp>
#include <nlohmann/json.hpp>

#include "support/compare.hpp"

namespace stiva::perf {
namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

/// A temporary directory in which to run commands.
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

  /// Its standard output.
  std::string run(Command command, const std::string& input = "") const {
    std::ofstream(path("in")) << input;
    std::vector<char*> arguments;
    for (std::string& argument : command) arguments.push_back(argument.data());
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, path("in").c_str(), O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, path("out").c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, path("err").c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    pid_t child = 0;
    int status = -1;
    if (posix_spawn(&child, arguments[0], &files, nullptr, arguments.data(), environ) == 0)
      waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&files);
    if (status != 0) throw std::runtime_error(command[0] + " failed: " + read("err"));
    return read("out");
  }

  /// What to put in front of a program.
  Command profiler() const { return {STIVA_COMMAND, "run", "-o", path("profile.json"), "--"}; }

  std::string replay(const std::string& events) const {
    Command command = profiler();
    command.insert(command.end(), {STIVA_REPLAY, "--real-clock"});
    return run(command, events);
  }

  nlohmann::json report() const {
    return nlohmann::json::parse(run({STIVA_COMMAND, "report", "--json", path("profile.json")}));
  }

  bool reports(const std::string& words) const {
    return run({STIVA_COMMAND, "report", path("profile.json")}).find(words) != std::string::npos;
  }

 private:
  std::string read(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(path(name)).rdbuf();
    return text.str();
  }

  fs::path directory_ = fs::temp_directory_path() / ("stiva-perf-" + std::to_string(getpid()));
};

#ifdef STIVA_MINI_APPLICATION
constexpr int mini_rounds = 9;

/// At least 0.2 s of steps, or the noise of starting a process is larger than what is measured.
int steps_of(const std::string& variant) {
  if (std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace>) return 100;
  return variant == "plain" ? 200 : 2000;
}

struct Timing {
  double whole = 0;  ///< seconds, from the start of the process to its end
  double steps = 0;  ///< seconds, by the application's own timer
};

/// The application checks its own result, and fails if that is wrong.
Timing time_mini_application(const Workbench& bench, Command command, const std::string& variant) {
  command.insert(command.end(), {STIVA_MINI_APPLICATION, "--steps", std::to_string(steps_of(variant)),
                                 "--variant", variant});
  std::string output;
  auto run = [&] { output = bench.run(command); };
  const double whole = seconds_per_call(run, 1);
  const std::string row = variant == "plain" ? "\nPlain Kokkos" : "\nStiva";
  return {whole, std::stod(output.substr(output.find(row) + row.size())) * 1e-6 * steps_of(variant)};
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
    if (is_alone_first) round.alone = time_mini_application(bench, {}, variant);
    round.profiled = time_mini_application(bench, bench.profiler(), variant);
    if (!is_alone_first) round.alone = time_mini_application(bench, {}, variant);
    const nlohmann::json report = bench.report();
    if (report.at("labels").at(0).at("count") < steps_of(variant))
      throw std::runtime_error("the profile lacks steps");
    if (variant == "plain") {
      if (report.at("temporaries").at(0).at("sites").empty()) throw std::runtime_error("no call stacks");
      round.estimated_saving = report.at("gain").at("saving_ns").get<double>() * 1e-9;
      round.measured_saving =
          round.alone.steps - time_mini_application(bench, {STIVA_COMMAND, "autopool", "--"}, variant).steps;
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
    require(state, bench_.run(command).find(total) != std::string::npos, "the ranks do not add up");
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
    if (times.empty()) return;
    state.counters["stiva_us"] = median(times) * 1e6;
    state.counters["baseline_us"] = median(baselines) * 1e6;
    report_ratio(state, median(baselines) / median(times), target);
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
