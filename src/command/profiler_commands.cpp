// SPDX-License-Identifier: Apache-2.0
#include "command/profiler_commands.hpp"

#include <charconv>
#include <cmath>
#include <stdexcept>

#include <CLI/CLI.hpp>

#include <stiva/detail/support/text.hpp>

#include "command/launch.hpp"
#include "command/report/commands.hpp"
#include "profiler/format/environment.hpp"

namespace stiva::command {
namespace {

using profiler::Count;

/// Decimal only: CLI11's own conversion takes 010 for eight, and -1 for the largest number.
Count parse_count(std::string_view text) {
  Count count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size())
    throw std::invalid_argument(detail::quote(text) + " is not a count; write one such as 0 or 1000");
  return count;
}

/// The sign is needed, since 0.05 could mean either.
double parse_percentage(std::string_view text) {
  double percent = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), percent, std::chars_format::fixed);
  const std::string_view unit = text.substr(end - text.data());
  if (error != std::errc{} || !std::isfinite(percent) || percent < 0 ||
      (unit != "%" && unit != " %" && (percent != 0 || !unit.empty())))
    throw std::invalid_argument(detail::quote(text) + " is not a percentage; write one such as 5% or 0.5%");
  return percent;
}

template <class Value, class Parse>
CLI::Option* add_option(CLI::App& command, const std::string& name, const char* type, Value& value,
                        Parse parse, const std::string& help) {
  const auto store = [name, &value, parse](const std::string& text) {
    try {
      value = parse(text);
    } catch (const std::invalid_argument& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  return command.add_option_function<std::string>(name, store, help)->type_name(type);
}

std::string as_typed(const std::string& text) { return text; }

void add_files(CLI::App& command, std::vector<std::string>& files) {
  command.add_option("FILE", files, "Profiles from `stiva run`; several are the ranks of one run")
      ->required()
      ->type_name("");
}

CLI::Option* add_baseline(CLI::App& command, std::vector<std::string>& files, const std::string& help) {
  return command.add_option("--baseline", files, help + "; name them after FILE")->type_name("BEFORE");
}

int run_command(CLI::App& command, int argc, char** argv) {
  std::string output = profiler::default_output;
  bool caches = false;
  command.description("Run a Kokkos program as it is, and write a profile for each process");
  command.add_option("-o,--output", output, "The profile; rank 3 writes NAME.3.json for NAME.json")
      ->type_name("FILE")
      ->capture_default_str();
  command.add_flag("--autopool", caches, "Cache its allocations meanwhile, as `stiva autopool` does");
  command.prefix_command();
  command.footer(
      "The program and its arguments come after --. The exit status is the program's.\n\n"
      "Examples:\n"
      "  stiva run -- ./app --steps 100\n"
      "  mpirun -n 4 stiva run -o solver.json -- ./app");

  // What follows -- is the program's, and CLI11 must not look into it.
  char** const end = argv + argc;
  char** const dashes = std::find(argv, end, std::string_view("--"));
  command.parse(static_cast<int>(dashes - argv), argv);
  std::vector<std::string> words = command.remaining();
  if (dashes != end) words.insert(words.end(), dashes + (words.empty() ? 1 : 0), end);

  require_program(words, "stiva run [-o FILE] [--autopool] -- ./app ARGS");
  load_profiler(output);
  preload_autopool(words[0], caches ? Interception::Cache : Interception::Watch);
  return execute(std::move(words));
}

int report_command(CLI::App& command, int argc, char** argv) {
  profiler::ReportOptions options;
  command.description("Show what each step would save, what made the peak and what to reserve");
  add_files(command, options.files);
  add_baseline(command, options.baseline, "Also show what has changed since the run of these profiles");
  command.add_flag("--json", options.json, "Print every figure as JSON instead of the tables");
  add_option(command, "--html", "OUT", options.html, as_typed, "Also write a page that needs no network");
  add_option(command, "--trace", "OUT", options.trace, as_typed, "Also write a Chrome trace, for Perfetto");
  add_option(command, "--rows", "N", options.rows, parse_count,
             "Rows a table on the terminal: 10; 0 for all");
  add_option(command, "--callers", "N", options.callers, parse_count,
             "Also list up to N callers of the line that allocates each temporary");
  command.footer(
      "Examples:\n"
      "  stiva report stiva-profile.json\n"
      "  stiva report after.json --baseline before.json\n"
      "  stiva report solver.*.json --html solver.html");
  command.parse(argc, argv);
  return profiler::report(options);
}

int check_command(CLI::App& command, int argc, char** argv) {
  profiler::CheckOptions options;
  command.description("Fail when any rank is over a budget");
  add_files(command, options.files);
  add_option(command, "--max-peak", "SIZE", options.max_peak, detail::parse_size,
             "Most in use at once in a memory space: Views and Stiva's loans");
  add_option(command, "--max-held", "SIZE", options.max_held, detail::parse_size,
             "Most allocated at once in a memory space: Views and Stiva's blocks");
  add_option(command, "--max-allocations", "N", options.max_allocations, parse_count,
             "Most Kokkos allocations; loans are none");
  CLI::Option* const baseline = add_baseline(command, options.baseline,
                                             "No higher peak and no more allocations than in these profiles");
  add_option(command, "--margin", "N%", options.margin_percent, parse_percentage,
             "How far both may grow past the baseline: 0%")
      ->needs(baseline);
  add_option(command, "--region", "NAME", options.region, as_typed,
             "Judge only what happens inside the Kokkos regions of this name");
  add_option(command, "--space", "NAME", options.space, as_typed,
             "Judge only this memory space, such as Cuda");
  command.footer(
      "A SIZE is written 2GiB, 512MB or 1.5G. Exit status: 0 within budget, 1 over it, 2 for bad input.\n\n"
      "Examples:\n"
      "  stiva check stiva-profile.json --max-peak 2GiB\n"
      "  stiva check after.json --baseline before.json --margin 5%\n"
      "  stiva check solver.*.json --region step --max-allocations 0");
  command.parse(argc, argv);
  return profiler::check(options);
}

}  // namespace

int profiler_command(int argc, char** argv) {
  const std::string name = argv[0];
  CLI::App command("", "stiva " + name);
  try {
    if (name == "run") return run_command(command, argc, argv);
    return name == "report" ? report_command(command, argc, argv) : check_command(command, argc, argv);
  } catch (const CLI::ParseError& error) {
    return command.exit(error) == 0 ? 0 : bad_input_status;
  }
}

}  // namespace stiva::command
