// SPDX-License-Identifier: Apache-2.0
#include "command/report/document.hpp"

#include <algorithm>

#include "command/report/cells.hpp"

namespace stiva::profiler {
namespace {

using namespace cells;
using Shown = Section::Shown;

Section reserve(const Summary& summary) {
  Section section{"Reserve for the next run"};
  const std::string measured = summary.reserve_setting(&SpaceTotal::reserve_bytes);
  const std::string estimated = summary.reserve_setting(&SpaceTotal::estimated_reserve_bytes);
  section.table.columns = {"Setting", "Basis"};
  if (!measured.empty())
    section.table.rows.push_back(
        {text("STIVA_RESERVE=" + measured), text("measured: this run's peak of scratch")});
  if (estimated != measured)
    section.table.rows.push_back({text("STIVA_RESERVE=" + estimated),
                                  text("estimated: once the main loop's temporaries are scratch")});
  if (section.table.rows.empty())
    section.paragraphs = {"Nothing: the run has no scratch and no temporary Views."};
  return section;
}

Section team_scratch(const Summary& summary) {
  Section section{.title = "Team scratch", .table = {{"Label", "Given", "Peak", "Bytes to ask for"}}};
  for (const TeamScratchPeak& team : summary.team_scratch)
    section.table.rows.push_back(
        {label(team.label), size(team.given_bytes), size(team.peak_bytes), number(team.peak_bytes)});
  return section;
}

Cell direction(const CopyTotal& copy) {
  std::string words = copy.direction;
  std::ranges::replace(words, '_', ' ');
  return text(words);
}

Section directions(const Summary& summary) {
  Section section{.title = "Copies by direction",
                  .table = {{"Direction", "Count", "Total size", "Most into"}}};
  for (const CopyTotal& total : summary.directions) {
    const auto largest = std::ranges::find(summary.copies, total.direction, &CopyTotal::direction);
    section.table.rows.push_back(
        {direction(total), number(total.count), size(total.bytes), label(largest->to_label)});
  }
  if (summary.directions.empty()) section.paragraphs = {"None."};
  return section;
}

Section regions(const Summary& summary) {
  Section section{"Regions", {"Each with the regions inside it:"}};
  section.table.columns = {"Region",     "Calls",         "Host time", "Allocations",
                           "Total size", "Stiva's loans", "Fences"};
  for (const RegionTotal& region : summary.regions) {
    section.table.depths.push_back(region.depth);
    section.table.rows.push_back({text(region.depth == 0 ? "(whole run)" : region.name), number(region.calls),
                                  duration(region.time_ns), number(region.allocations), size(region.bytes),
                                  number(region.loans), number(region.fences)});
  }
  return section;
}

Cell ranks_with(const Summary& summary, const LabelTotal& total) {
  return figure(fmt::format("{} of {}", total.ranks, summary.ranks), total.ranks);
}

Section labels(const Summary& summary) {
  Section section{.title = "All labels", .shown = Shown::OnPage};
  section.table.columns = {"Label", "Space", "Kind", "Count", "Total size", "Largest", "Where", "Region"};
  if (summary.ranks > 1) section.table.columns.emplace_back("On ranks");
  for (const LabelTotal& total : summary.labels) {
    section.table.rows.push_back({label(total.label), text(total.space), kind(total.kind),
                                  number(total.count), size(total.bytes), size(total.largest_bytes),
                                  where(total), regions_of(total)});
    if (summary.ranks > 1) section.table.rows.back().push_back(ranks_with(summary, total));
  }
  return section;
}

/// The terminal shows only the peak of the highest rank, which such a label may be no part of.
Section uneven_labels(const Summary& summary) {
  Section section{.title = "Labels on some ranks only",
                  .table = {{"Label", "Space", "Kind", "On ranks", "Largest"}}};
  for (const LabelTotal& total : summary.labels)
    if (total.ranks < summary.ranks)
      section.table.rows.push_back({label(total.label), text(total.space), kind(total.kind),
                                    ranks_with(summary, total), size(total.largest_bytes)});
  return section;
}

Section copies(const Summary& summary) {
  Section section{.title = "All copies",
                  .table = {{"From", "To", "Direction", "Count", "Total size"}},
                  .shown = Shown::OnPage};
  for (const CopyTotal& copy : summary.copies)
    section.table.rows.push_back(
        {text(copy.direction == "fill" ? "one value"
                                       : label(copy.from_label).text + " in " + copy.from_space),
         text(label(copy.to_label).text + " in " + copy.to_space), direction(copy), number(copy.count),
         size(copy.bytes)});
  return section;
}

Section fences(const Summary& summary) {
  Section section{.title = "Fences", .table = {{"Count", "Host waited", "Name"}}};
  for (const Fence& fence : summary.fences)
    section.table.rows.push_back({number(fence.count), duration(fence.time_ns), label(fence.name)});
  return section;
}

Section terms(const Summary& /*summary*/) {
  Section section{.title = "Terms", .shown = Shown::OnPage};
  section.paragraphs = {
      "Temporary: a View that one call stack allocates again after freeing one. A pool could serve it.",
      "Time: spent in the calls that allocate and free, and in the page faults of fresh host memory.",
      "Not timed: waits for kernels, and host allocations under 128 KiB.",
      "Total size: the sum over all allocations or copies. Live size: what was in use at one moment.",
      "Where: the first function outside Kokkos, Stiva and the standard library. Open it for its callers.",
      "Fence: the host waits for kernels. Host waited: for how long, which is mostly the kernels' own time.",
      "Loan: memory from Stiva's pool, as scratch from a lock or as a buffer.",
      "Block: what the pool allocates to lend.",
      "In use: Views and loans. Held: Views and blocks, which is what Kokkos has allocated.",
      "Host time: time on the host; a region may end before its kernels do."};
  return section;
}

}  // namespace

Document describe(const Summary& summary, const std::optional<Changes>& changes, std::size_t callers) {
  Document document{summary.program, format_time(summary.duration_ns), summary.notes, {}};
  if (summary.ranks > 1)
    document.subtitle += fmt::format(" on {} ranks, whose counts and times add up", summary.ranks);
  document.subtitle += ". Figures are measured unless marked as estimated.";
  const auto add = [&](Section section) { document.sections.push_back(std::move(section)); };
  const auto add_if_filled = [&](Section section) {
    if (!section.table.rows.empty()) add(std::move(section));
  };
  if (Section moment = describe_last_moment(summary);
      !moment.paragraphs.empty() || !moment.table.rows.empty())
    add(std::move(moment));
  if (changes) std::ranges::for_each(describe_changes(*changes), add);
  std::ranges::for_each(describe_steps(summary), add);
  add(describe_temporaries(summary));
  add_if_filled(describe_callers(summary, callers));
  add_if_filled(describe_operations(summary));
  add_if_filled(describe_phases(summary));
  std::ranges::for_each(describe_peaks(summary), add);
  add(reserve(summary));
  add_if_filled(team_scratch(summary));
  add(directions(summary));
  for (const auto make : {fences, uneven_labels, regions, labels, copies}) add_if_filled(make(summary));
  add(terms(summary));
  return document;
}

}  // namespace stiva::profiler
