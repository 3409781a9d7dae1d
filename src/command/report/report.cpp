// SPDX-License-Identifier: Apache-2.0
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>

#include <stiva/detail/support/text.hpp>

#include "command/report/charts.hpp"
#include "command/report/commands.hpp"
#include "command/report/document.hpp"
#include "command/report/json_output.hpp"
#include "command/report/trace.hpp"
#include "profiler/format/read.hpp"

namespace stiva::profiler {
namespace {

namespace fs = std::filesystem;
using detail::quote;

/// `--html run.*.json` names the first rank's profile as the page.
void refuse_to_overwrite_profile(const std::string& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return;
  try {
    read_profile(path);
  } catch (const std::runtime_error&) {
    return;
  }
  throw std::invalid_argument(quote(path) + " is a profile, and would be overwritten; name another file");
}

void write_file(const std::string& path, const std::string& text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file) throw std::runtime_error("cannot write " + quote(path) + ": " + std::strerror(errno));
  std::cerr << "stiva: wrote " << quote(path) << '\n';
}

Summary summarise(const std::vector<std::string>& files, const auto& also) {
  Summariser summariser;
  for_each_profile(files, [&](std::size_t position, const Profile& profile) {
    const Count rank = profile.process.rank.value_or(position);
    summariser.add(profile, rank);
    also(profile, rank);
  });
  return summariser.finish();
}

}  // namespace

int report(const ReportOptions& options) {
  if (options.html && options.html == options.trace)
    throw std::invalid_argument("--html and --trace both name " + quote(*options.html));
  for (const auto& output : {options.html, options.trace})
    if (output) refuse_to_overwrite_profile(*output);

  Trace trace;
  Charts charts;
  const Summary summary = summarise(options.files, [&](const Profile& profile, Count rank) {
    if (options.html) charts.add(profile, rank);
    if (options.trace) trace.add(profile, rank);
  });
  std::optional<Changes> changes;
  if (!options.baseline.empty())
    changes = compare(summarise(options.baseline, [](const Profile&, Count) {}), summary);
  const Document document = describe(summary, changes, options.callers);
  if (options.html) write_file(*options.html, to_page(document, charts.finish()));
  if (options.trace) write_file(*options.trace, trace.finish());
  std::cout << (options.json ? to_report_json(summary, changes)
                             : to_terminal_text(document, options.rows == 0 ? SIZE_MAX : options.rows));
  return 0;
}

}  // namespace stiva::profiler
