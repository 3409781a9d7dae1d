// SPDX-License-Identifier: Apache-2.0
// STIVA_CHECK is read once a process, so this runs the mini-application, which checks its own result.
#include <stdexcept>

#include "support/compare.hpp"
#include "support/mini_application.hpp"
#include "support/process.hpp"

namespace stiva::perf {
namespace {

/// Zero if the run failed, which must not cost the program's other benchmarks their results.
double seconds_per_step(const char* setting) {
  try {
    return 1e-6 *
           microseconds_per_step(output_of({"env", setting, STIVA_MINI_APPLICATION, "--variant", "stiva"}));
  } catch (const std::runtime_error&) {
    return 0;
  }
}

void cost_of_checks(benchmark::State& state) {
  std::vector<double> checked, unchecked;
  for ([[maybe_unused]] auto round : state) {
    checked.push_back(seconds_per_step("STIVA_CHECK=1"));
    unchecked.push_back(seconds_per_step("STIVA_CHECK=0"));
    require(state, checked.back() > 0 && unchecked.back() > 0, "the mini-application failed");
  }
  report_times(state, at_least(1.0 / 3), checked, unchecked);
}

const bool is_check_benchmark_added =
    add_benchmark("mini_application/checked/vs_unchecked", cost_of_checks, 3);

}  // namespace
}  // namespace stiva::perf
