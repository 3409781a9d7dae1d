// SPDX-License-Identifier: Apache-2.0
// STIVA_CHECK is read once a process, so this runs the mini-application, which checks its own result.
#include <cstdio>
#include <cstdlib>

#include "support/compare.hpp"

namespace stiva::perf {
namespace {

/// Zero if the run failed.
double microseconds_per_step(const char* check) {
  setenv("STIVA_MINI_APPLICATION", STIVA_MINI_APPLICATION, 1);
  const std::string command =
      std::string("STIVA_CHECK=") + check + " \"$STIVA_MINI_APPLICATION\" --variant stiva";
  FILE* output = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  double microseconds = 0;
  for (char line[256]; output != nullptr && std::fgets(line, sizeof(line), output) != nullptr;)
    if (std::string_view(line).starts_with("Stiva  ")) microseconds = std::strtod(line + 5, nullptr);
  return output != nullptr && pclose(output) == 0 ? microseconds : 0;
}

void cost_of_checks(benchmark::State& state) {
  std::vector<double> checked, unchecked;
  for ([[maybe_unused]] auto round : state) {
    checked.push_back(microseconds_per_step("1"));
    unchecked.push_back(microseconds_per_step("0"));
    require(state, checked.back() > 0 && unchecked.back() > 0, "the mini-application failed");
  }
  state.counters["stiva_us"] = median(checked);
  state.counters["baseline_us"] = median(unchecked);
  report_ratio(state, median(unchecked) / median(checked), at_least(1.0 / 3));
}

const bool is_check_benchmark_added =
    add_benchmark("mini_application/checked/vs_unchecked", cost_of_checks, 3);

}  // namespace
}  // namespace stiva::perf
