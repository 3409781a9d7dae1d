// SPDX-License-Identifier: Apache-2.0
// Solves one problem with plain Kokkos, with Views made once, or with Stiva, and checks each against the
// analytic solution.
#include <charconv>
#include <cmath>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "once_step.hpp"
#include "plain_step.hpp"
#include "stiva_step.hpp"

namespace finite_volume {
namespace {

constexpr const char* usage =
    "usage: finite_volume [--cells N] [--steps N] [--variant plain|once|stiva|both]";

struct Options {
  int cells = 64;
  int steps = 200;
  std::string_view variant = "both";
};

int parse_count(std::string_view name, std::string_view text, int least, int most) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size() || count < least || count > most)
    throw std::invalid_argument(std::string(name) + " takes a whole number from " + std::to_string(least) +
                                " to " + std::to_string(most));
  return count;
}

Options parse_options(int argc, char** argv) {
  Options options;
  for (int i = 1; i < argc; i += 2) {
    const std::string_view name = argv[i];
    const std::string_view value = i + 1 < argc ? argv[i + 1] : "";
    if (name == "--cells")
      options.cells = parse_count(name, value, 8, 1024);
    else if (name == "--steps")
      options.steps = parse_count(name, value, 1, 10'000'000);
    else if (name == "--variant" &&
             (value == "plain" || value == "once" || value == "stiva" || value == "both"))
      options.variant = value;
    else
      throw std::invalid_argument(usage);
  }
  return options;
}

struct Outcome {
  double seconds;
  double error;
  Monitors monitors;
  bool is_right;
};

template <class Step>
Outcome solve(const char* name, const Options& options, Step step) {
  const Exec exec;
  const Grid grid(options.cells);
  // A device loads each kernel at its first launch, which is no part of a step's cost.
  step(exec, grid, initial_state(exec, grid));

  const Field state = initial_state(exec, grid);
  exec.fence();
  Monitors monitors{};
  const Kokkos::Timer timer;
  for (int i = 0; i < options.steps; ++i) {
    const Kokkos::Profiling::ScopedRegion region(name);
    monitors = step(exec, grid, state);
  }
  const double seconds = timer.seconds();

  const double time = options.steps * grid.time_step();
  const double error = std::sqrt(squared_error(exec, grid, state, time));
  const bool is_conserved = std::abs(monitors.total * grid.cell_volume() - 1) < 1e-9;
  return {seconds, error, monitors, error < error_bound(grid, time) && is_conserved && monitors.largest <= 2};
}

void print(const char* name, const Options& options, const Outcome& outcome, long allocations) {
  std::printf("%-16s %12.1f %12ld %12.3e   %s\n", name, outcome.seconds / options.steps * 1e6, allocations,
              outcome.error, outcome.is_right ? "right" : "WRONG");
}

bool agree(const Monitors& a, const Monitors& b) {
  const auto is_close = [](double x, double y) { return std::abs(x - y) <= 1e-9 * (1 + std::abs(x)); };
  return is_close(a.total, b.total) && is_close(a.largest, b.largest) && is_close(a.residual, b.residual);
}

bool run(const Options& options) {
  std::printf("Advection and diffusion on %d^3 cells, %d steps, on %s\n\n", options.cells, options.steps,
              Exec::name());
  std::printf("%-16s %12s %12s %12s\n", "", "us a step", "allocations", "error");
  std::optional<Outcome> before, after;
  if (options.variant == "once") {
    before = solve("step with Views made once", options, once::Step(Exec(), Grid(options.cells)));
    print("Views made once", options, *before, once::Step::allocations);
  }
  if (options.variant == "plain" || options.variant == "both") {
    before = solve("plain step", options, plain::step);
    print("Plain Kokkos", options, *before, plain::allocations);
  }
  if (options.variant == "stiva" || options.variant == "both") {
    after = solve("stiva step", options, pooled::step);
    print("Stiva", options, *after,
          static_cast<long>(stiva::usage<Exec::memory_space>().upstream_allocations));
  }
  bool is_right = (!before || before->is_right) && (!after || after->is_right);
  if (before && after) {
    const bool are_alike = agree(before->monitors, after->monitors);
    std::printf("\nSpeed-up: %.2f. The two runs %s.\n", before->seconds / after->seconds,
                are_alike ? "agree" : "DIFFER");
    is_right = is_right && are_alike;
  } else if (const std::optional<Outcome>& only = before ? before : after) {
    std::printf("\nAt the end: total %.17g, largest %.17g, residual %.17g\n", only->monitors.total,
                only->monitors.largest, only->monitors.residual);
  }
  if (after) {
    std::printf("\n");
    stiva::report_peak_usage();
  }
  return is_right;
}

}  // namespace
}  // namespace finite_volume

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  try {
    return finite_volume::run(finite_volume::parse_options(argc, argv)) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
