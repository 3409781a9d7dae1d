// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <iostream>
#include <map>
#include <set>
#include <stdexcept>

#include <fmt/core.h>

#include <stiva/detail/support/text.hpp>

#include "command/report/commands.hpp"
#include "command/report/notes.hpp"
#include "profiler/format/read.hpp"
#include "support/words.hpp"

namespace stiva::profiler {
namespace {

using detail::quote;

constexpr int over_budget_status = 1;
constexpr std::size_t max_names_shown = 8;

/// A figure on the rank where it is highest.
struct Worst {
  std::uint64_t value = 0;
  std::string file;
  std::string labels;  ///< the labels that contribute most to it

  bool raise(std::uint64_t candidate, const std::string& candidate_file) {
    if (!file.empty() && candidate <= value) return false;
    *this = {candidate, candidate_file, ""};
    return true;
  }
};

struct Findings {
  std::map<std::string, Worst> peaks;
  std::map<std::string, Worst> held;
  Worst allocations;
  std::set<std::string> regions;
  std::set<std::string> spaces;
  bool has_space = false;
  Count ranks = 0;
};

std::string list_of(const std::vector<std::string>& names) {
  std::string list = names.empty() ? "none" : "";
  for (std::size_t i = 0; i < std::min(names.size(), max_names_shown); ++i)
    list += (i > 0 ? ", " : "") + names[i];
  if (names.size() > max_names_shown)
    list += " and " + std::to_string(names.size() - max_names_shown) + " more";
  return list;
}

/// The labels for which `share` is not 0, largest first.
template <class Share, class Format>
std::string largest_labels(const Profile& profile, Share share, Format format) {
  std::multimap<std::uint64_t, const Label*, std::greater<>> shares;
  for (const Label& label : profile.labels)
    if (const std::uint64_t value = share(label); value > 0) shares.emplace(value, &label);
  std::vector<std::string> names;
  names.reserve(shares.size());
  for (const auto& [value, label] : shares) names.push_back(quote(label->label) + " (" + format(value) + ')');
  return names.empty() ? "" : list_of(names);
}

std::string format_count(Count count) { return std::to_string(count); }
std::string format_bytes(Bytes bytes) {
  return detail::format_size(bytes) + (bytes < 1024 ? "" : " (" + std::to_string(bytes) + " bytes)");
}

/// Takes the name that Kokkos prints ("Cuda") and the name of the class ("CudaSpace"), in either case.
bool is_judged(const CheckOptions& options, const std::string& space) {
  if (!options.space) return true;
  const std::string typed = detail::lower_case(*options.space);
  return typed == detail::lower_case(space) || typed == detail::lower_case(space) + "space";
}

std::vector<bool> regions_judged(const CheckOptions& options, const Profile& profile) {
  std::vector<bool> is_inside(profile.regions.size(), !options.region);
  for (Index i = 1; i < is_inside.size(); ++i)
    is_inside[i] = is_inside[profile.regions[i].parent] || profile.regions[i].name == options.region;
  return is_inside;
}

void examine(const CheckOptions& options, const std::string& file, const Profile& profile,
             Findings& findings) {
  if (profile.end && !profile.is_finished())
    throw std::runtime_error(quote(file) + " cannot be judged: the program " + describe_end(*profile.end));
  if (misses_allocations(profile))
    throw std::runtime_error(quote(file) + " cannot be judged. " + missing_allocations_note);
  if (options.region && profile.overflow.regions > 0)
    throw std::runtime_error(
        quote(file) + " cannot be judged by region. " +
        describe_open_region(profile).value_or("The run had more regions than it lists."));
  if (!profile.process.finalized)
    std::cerr << "stiva: warning: the program behind " << quote(file) << " ended without Kokkos::finalize\n";
  findings.ranks = std::max(findings.ranks, profile.process.ranks.value_or(0));
  for (Index i = 1; i < profile.regions.size(); ++i) findings.regions.insert(profile.regions[i].name);

  const std::vector<bool> is_inside = regions_judged(options, profile);
  std::vector<RegionMemory> totals(profile.spaces.size());
  for (Index i = 0; i < is_inside.size(); ++i) {
    if (!is_inside[i]) continue;
    for (const RegionMemory& memory : profile.regions[i].memory) {
      RegionMemory& total = totals[memory.space];
      add_to(total.allocations, memory.allocations);
      total.peak_bytes = std::max(total.peak_bytes, memory.peak_bytes);
      total.peak_held_bytes = std::max(total.peak_held_bytes, memory.peak_held_bytes);
    }
  }

  Count allocations = 0;
  for (Index i = 0; i < totals.size(); ++i) {
    const Space& space = profile.spaces[i];
    findings.spaces.insert(space.name);
    if (!is_judged(options, space.name)) continue;
    findings.has_space = true;
    add_to(allocations, totals[i].allocations);
    findings.held[space.name].raise(options.region ? totals[i].peak_held_bytes : space.peak_held_bytes, file);
    Worst& peak = findings.peaks[space.name];
    const auto at_peak = [&](const Label& label) { return label.space == i ? label.bytes_at_peak : 0; };
    if (peak.raise(options.region ? totals[i].peak_bytes : space.peak_bytes, file) &&
        is_inside[space.peak_region])
      peak.labels = largest_labels(profile, at_peak, detail::format_size);
  }
  const auto count_inside = [&](const Label& label) {
    Count count = 0;
    if (is_loan(label.kind) || !is_judged(options, profile.spaces[label.space].name)) return count;
    for (const Place& place : label.places) count += is_inside[place.region] ? place.count : 0;
    return options.region ? count : label.count;
  };
  if (findings.allocations.raise(allocations, file))
    findings.allocations.labels = largest_labels(profile, count_inside, format_count);
}

/// A misspelt name must not pass as a budget that was kept.
[[noreturn]] void refuse_name(const std::string& what, const std::string& name,
                              const std::set<std::string>& known) {
  std::vector<std::string> names;
  names.reserve(known.size());
  for (const std::string& candidate : known) names.push_back(quote(candidate));
  throw std::invalid_argument(what + ' ' + quote(name) + "; it has " + list_of(names));
}

bool judge(const CheckOptions& options, const std::string& what, const Worst& worst,
           std::optional<std::uint64_t> budget, std::string (*format)(std::uint64_t),
           const std::string& basis = "") {
  if (!budget) return true;
  const bool is_within = worst.value <= *budget;
  std::cout << (is_within ? "ok    " : "OVER  ") << detail::printable(what)
            << (options.region ? " inside " + quote(*options.region) : "") << ": " << format(worst.value)
            << ", budget " << format(*budget) << basis
            << (options.files.size() > 1 ? ", in " + quote(worst.file) : "") << '\n';
  if (!is_within && !worst.labels.empty()) std::cout << "      from " << worst.labels << '\n';
  return is_within;
}

bool judge_growth(const CheckOptions& options, const std::string& what, const Worst& worst,
                  std::uint64_t before, std::string (*format)(std::uint64_t)) {
  std::uint64_t budget = before;
  add_to(budget, static_cast<std::uint64_t>(
                     std::min(static_cast<double>(before) * options.margin_percent / 100, 0x1p63)));
  return judge(options, what, worst, budget, format,
               fmt::format(" (the baseline's {} and {}%)", format(before), options.margin_percent));
}

/// `run` is what the messages call these files.
Findings examine_all(const CheckOptions& options, const std::vector<std::string>& files,
                     const std::string& run) {
  Findings findings;
  for_each_profile(files, [&](std::size_t position, const Profile& profile) {
    examine(options, files[position], profile, findings);
  });
  if (options.region && !findings.regions.contains(*options.region))
    refuse_name(run + " has no region", *options.region, findings.regions);
  if (options.space && !findings.has_space)
    refuse_name(run + " has no memory space", *options.space, findings.spaces);
  if (files.size() < findings.ranks)
    std::cerr << "stiva: warning: " << run << " had " << findings.ranks << " ranks; this checks "
              << files.size() << " of them\n";
  return findings;
}

}  // namespace

int check(const CheckOptions& options) {
  Findings findings = examine_all(options, options.files, "the run");
  const bool has_baseline = !options.baseline.empty();
  if (!options.max_peak && !options.max_held && !options.max_allocations && !has_baseline)
    throw std::invalid_argument(
        "no budget to check; give --max-peak, --max-held, --max-allocations or --baseline");
  Findings before = has_baseline ? examine_all(options, options.baseline, "the baseline") : Findings();

  bool is_within = true;
  for (const auto& [space, peak] : findings.peaks) {
    is_within &= judge(options, "peak of " + space, peak, options.max_peak, format_bytes);
    is_within &= judge(options, "held in " + space, findings.held[space], options.max_held, format_bytes);
    if (has_baseline)
      is_within &= judge_growth(options, "peak of " + space, peak, before.peaks[space].value, format_bytes);
  }
  if (findings.peaks.empty()) std::cout << "ok    the run used no memory space\n";
  is_within &= judge(options, "allocations", findings.allocations, options.max_allocations, format_count);
  if (has_baseline)
    is_within &=
        judge_growth(options, "allocations", findings.allocations, before.allocations.value, format_count);
  return is_within ? 0 : over_budget_status;
}

}  // namespace stiva::profiler
