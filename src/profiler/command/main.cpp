// SPDX-License-Identifier: Apache-2.0
#include <charconv>
#include <iostream>
#include <stdexcept>

#include <CLI/CLI.hpp>

#include <stiva/detail/support/text.hpp>

#include "build_facts.hpp"
#include "profiler/command/commands.hpp"
#include "profiler/format/environment.hpp"

namespace stiva::profiler {
namespace {

/// Decimal only: CLI11's own conversion takes 010 for eight, and -1 for the largest number.
Count parse_count(std::string_view text) {
  Count count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc{} || end != text.data() + text.size())
    throw std::invalid_argument(detail::quote(text) + " is not a count; write one such as 0 or 1000");
  return count;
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

CLI::App& add_autopool(CLI::App& app) {
  CLI::App& command = *app.add_subcommand(
      "autopool", "Run a program as it is, with its GPU and large host allocations cached");
  command.prefix_command();
  command.footer(
      "The program and its arguments come after --. The exit status is the program's.\n"
      "STIVA_REPORT=1 prints what the cache did, and STIVA_AUTOPOOL_IDLE=SIZE bounds its idle memory.\n\n"
      "Examples:\n"
      "  stiva autopool -- ./app --steps 100\n"
      "  mpirun -n 4 stiva autopool -- ./app");
  return command;
}

CLI::App& add_run(CLI::App& app, RunOptions& options) {
  CLI::App& command =
      *app.add_subcommand("run", "Run a Kokkos program as it is, and write a profile a process");
  options.output = default_output;
  command.add_option("-o,--output", options.output, "The profile; rank 3 writes NAME.3.json for NAME.json")
      ->type_name("FILE")
      ->capture_default_str();
  command.add_flag("--autopool", options.autopool,
                   "Cache its allocations meanwhile, as `stiva autopool` does");
  command.prefix_command();
  command.footer(
      "The program and its arguments come after --. The exit status is the program's.\n\n"
      "Examples:\n"
      "  stiva run -- ./app --steps 100\n"
      "  mpirun -n 4 stiva run -o solver.json -- ./app");
  return command;
}

CLI::App& add_report(CLI::App& app, ReportOptions& options) {
  CLI::App& command =
      *app.add_subcommand("report", "Show what to pool, what made the peak and what to reserve");
  add_files(command, options.files);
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
      "  stiva report solver.*.json --html solver.html");
  return command;
}

void add_check(CLI::App& app, CheckOptions& options) {
  CLI::App& command = *app.add_subcommand("check", "Fail when any rank is over a budget");
  add_files(command, options.files);
  add_option(command, "--max-peak", "SIZE", options.max_peak, detail::parse_size,
             "Most in use at once in a memory space: Views and Stiva's loans");
  add_option(command, "--max-held", "SIZE", options.max_held, detail::parse_size,
             "Most allocated at once in a memory space: Views and Stiva's blocks");
  add_option(command, "--max-allocations", "N", options.max_allocations, parse_count,
             "Most Kokkos allocations; loans are none");
  add_option(command, "--region", "NAME", options.region, as_typed,
             "Judge only what happens inside the Kokkos regions of this name");
  add_option(command, "--space", "NAME", options.space, as_typed,
             "Judge only this memory space, such as Cuda");
  command.footer(
      "A SIZE is written 2GiB, 512MB or 1.5G. Exit status: 0 within budget, 1 over it, 2 for bad input.\n\n"
      "Examples:\n"
      "  stiva check stiva-profile.json --max-peak 2GiB\n"
      "  stiva check solver.*.json --region step --max-allocations 0");
}

int dispatch(int argc, char** argv) {
  CLI::App app("Pools a Kokkos program's memory, and shows where it goes. No rebuild is needed.", "stiva");
  app.set_version_flag("--version", release_name);
  app.require_subcommand(0, 1);
  RunOptions run_options;
  ReportOptions report_options;
  CheckOptions check_options;
  const CLI::App& autopool_command = add_autopool(app);
  const CLI::App& run_command = add_run(app, run_options);
  const CLI::App& report_command = add_report(app, report_options);
  add_check(app, check_options);
  app.footer(
      "Start with:\n  stiva autopool -- ./app\nor with:\n  stiva run -- ./app\n  stiva report "
      "stiva-profile.json");

  // What follows `run ... --` or `autopool --` is the program's, and CLI11 must not look into it.
  char** const end = argv + argc;
  const std::string_view first = argc > 1 ? argv[1] : "";
  const bool starts_program = first == "run" || first == "autopool";
  char** const dashes = starts_program ? std::find(argv, end, std::string_view("--")) : end;
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("One of autopool, run, report and check");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_input_status;
  }
  const auto program_of = [&](const CLI::App& command) {
    std::vector<std::string> words = command.remaining();
    if (dashes != end) words.insert(words.end(), dashes + (words.empty() ? 1 : 0), end);
    return words;
  };
  if (autopool_command.parsed()) return run_with_autopool(program_of(autopool_command));
  if (!run_command.parsed()) return report_command.parsed() ? report(report_options) : check(check_options);
  run_options.command = program_of(run_command);
  return run(run_options);
}

}  // namespace
}  // namespace stiva::profiler

int main(int argc, char** argv) {
  try {
    const int status = stiva::profiler::dispatch(argc, argv);
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    std::cerr << (message.starts_with("stiva: ") ? "" : "stiva: ") << message << '\n';
    return stiva::profiler::bad_input_status;
  }
}
