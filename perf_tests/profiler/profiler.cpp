// SPDX-License-Identifier: Apache-2.0
// The profiler's costs, measured on whole processes as a user would start them.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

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

  std::string profile(Command command, const std::string& input = "") const {
    command.insert(command.begin(), {STIVA_COMMAND, "run", "-o", path("profile.json"), "--"});
    return run(command, input);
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
bool add_overhead(const std::string& variant) {
  return add_benchmark(
      "profiler/mini_application_" + variant + "/vs_unprofiled", [=](benchmark::State& state) {
        const Workbench bench;
        // The plug-in's small allocations keep glibc from trimming its heap, which spares the plain variant
        // its
        // page faults and would hide any overhead. So neither side trims.
        setenv("MALLOC_TRIM_THRESHOLD_", "1073741824", 1);
        setenv("MALLOC_MMAP_THRESHOLD_", "33554432", 1);
        const Command application{STIVA_MINI_APPLICATION, "--steps", "40", "--variant", variant};
        compare(
            state, at_least(1 / 1.05), [&] { bench.profile(application); }, [&] { bench.run(application); });
        require(state, bench.reports("Live at the peak"), "the profile has no peak");
      });
}
const bool overheads = add_overhead("plain") && add_overhead("stiva");
#endif

/// A million rounds of ten events. With a new name each round, every table of the plug-in fills up.
bool add_memory(const std::string& name, long names) {
  const auto body = [=](benchmark::State& state) {
    const Workbench bench;
    double resident_mib = 0;
    auto play = [&] {
      const std::string events = "churn 1 1000000 " + std::to_string(names) + " finalize resident";
      resident_mib = std::stod(bench.profile({STIVA_REPLAY}, events)) / 1024;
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
    bench_.profile({STIVA_REPLAY}, "churn 1 100000 100 finalize");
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
