// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <set>

#include "command/report/document.hpp"
#include "command/report/words.hpp"

namespace stiva::profiler::cells {

inline Cell text(std::string_view value) { return {std::string(value)}; }
inline Cell label(const std::string& name) { return text(name.empty() ? "(no label)" : name); }
inline Cell figure(std::string spelling, std::uint64_t value) {
  return {std::move(spelling), static_cast<double>(value)};
}
inline Cell number(Count value) { return figure(std::to_string(value), value); }
inline Cell size(Bytes value) { return figure(format_size(value), value); }
inline Cell duration(Nanoseconds value) { return figure(format_time(value), value); }
inline Cell share(std::uint64_t part, std::uint64_t whole) {
  return figure(format_share(share_of(part, whole)), part);
}
inline Cell kind(Kind value) { return text(value == Kind::Allocation ? "View" : name_of(value)); }

inline std::string and_more(const std::string& first, std::size_t all) {
  return all > 1 ? fmt::format("{} and {} more", first, all - 1) : first;
}

inline Cell regions_of(const LabelTotal& total) {
  const auto named = [](const std::string& region) { return region.empty() ? "(no region)" : region; };
  if (total.regions.size() <= 1) return text(total.main_region().empty() ? "-" : total.main_region());
  Cell cell = text(and_more(named(total.main_region()), total.regions.size()));
  for (const auto& [region, count] : total.regions)
    cell.more.push_back(fmt::format("{} in {}", count, named(region)));
  return cell;
}

/// A site, and up to `callers` lines on how it was reached.
inline std::vector<std::string> lines_of(const Origin& origin, std::size_t callers) {
  std::vector<std::string> lines;
  for (const Frame& frame : origin.frames) {
    if (lines.size() > callers) break;
    lines.push_back(lines.empty() ? describe_frame(frame, true) +
                                        (origin.callee.empty() ? "" : ", calling " + origin.callee)
                                  : "  from " + describe_frame(frame, true));
  }
  return lines;
}

/// Every site, the busiest first.
inline std::vector<std::string> lines_of(const LabelTotal& total, std::size_t callers) {
  std::vector<std::string> all;
  for (const SiteTotal* site : total.sorted_sites()) {
    std::vector<std::string> lines = lines_of(site->origin, callers);
    if (total.sites.size() > 1) lines.front() += " (" + counted(site->count, "allocation") + ')';
    all.insert(all.end(), lines.begin(), lines.end());
  }
  return all;
}

inline Cell where(const LabelTotal& total) {
  const auto sites = total.sorted_sites();
  std::set<std::string> lines;
  for (const SiteTotal* site : sites) lines.insert(describe_frame(site->origin.frames.front(), true));
  Cell cell = text(sites.empty() ? "-" : and_more(sites.front()->origin.where(), lines.size()));
  cell.more = lines_of(total, SIZE_MAX);
  return cell;
}

}  // namespace stiva::profiler::cells
