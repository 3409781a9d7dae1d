// SPDX-License-Identifier: Apache-2.0
#include "profiler/command/document.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <stiva/detail/support/text.hpp>

#include "profiler/command/temporaries.hpp"

namespace stiva::profiler {
namespace {

using detail::format_size;

std::string format_time(Nanoseconds time) {
  const auto value = static_cast<double>(time);
  if (value < 999.5) return fmt::format("{} ns", time);
  if (value < 999.5e3) return fmt::format("{:.3g} us", value / 1e3);
  if (value < 999.5e6) return fmt::format("{:.3g} ms", value / 1e6);
  return fmt::format("{:.2f} s", value / 1e9);
}

std::string counted(Count count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

Cell text(std::string_view value) { return {std::string(value), std::nullopt}; }
Cell label(const std::string& name) { return text(name.empty() ? "(no label)" : name); }
Cell number(Count value) { return {std::to_string(value), value}; }
Cell size(Bytes value) { return {format_size(value), value}; }
Cell duration(Nanoseconds value) { return {format_time(value), value}; }
Cell kind(Kind value) { return text(value == Kind::Allocation ? "View" : name_of(value)); }

Cell regions_of(const LabelTotal& total) {
  const std::string name = total.main_region().empty() ? "-" : total.main_region();
  return text(total.regions.size() > 1 ? fmt::format("{} (+{})", name, total.regions.size() - 1) : name);
}

std::vector<std::string> advice(const std::vector<LabelTotal>& temporaries) {
  std::vector<std::string> remarks;
  const auto worst = std::ranges::find_if_not(temporaries, is_inside_kokkos, &LabelTotal::label);
  if (worst != temporaries.end()) {
    remarks.push_back(
        fmt::format("Start with {}: take it from a stiva::ScratchLock, or from stiva::make_buffer if it "
                    "outlives its scope.",
                    worst->label.empty() ? "what has no label" : detail::quote(worst->label)));
    if (worst->count <= worst->ranks)
      remarks.emplace_back("It was allocated only once; a pool saves time when its code runs again.");
  }
  if (std::ranges::any_of(
          temporaries, [](const std::string& name) { return name.empty(); }, &LabelTotal::label))
    remarks.emplace_back(
        "Views with no label share one row. Look for Kokkos::resize or realloc of a default-constructed "
        "View.");
  if (std::ranges::any_of(temporaries, is_inside_kokkos, &LabelTotal::label))
    remarks.emplace_back(
        "Kokkos allocates the \"Kokkos::\" labels for itself; only another algorithm avoids them.");
  return remarks;
}

Section temporaries(const Summary& summary) {
  Section section{"Temporaries worth pooling", {}, {}, {}};
  if (summary.temporaries.empty()) {
    section.paragraphs = {"None: no Kokkos allocation of this run is short-lived."};
    return section;
  }
  section.table.columns = {"Label", "Space", "Count", "Bytes", "Fences", "Waited", "Region"};
  LabelTotal all;
  for (const LabelTotal& total : summary.temporaries) {
    section.table.rows.push_back({label(total.label), text(total.space), number(total.count),
                                  size(total.bytes), number(total.fences), duration(total.fence_ns),
                                  regions_of(total)});
    add_to(all.count, total.count);
    add_to(all.bytes, total.bytes);
    add_to(all.fences, total.fences);
  }
  section.paragraphs = {fmt::format("{} of {} in all caused {}. Worst first, by estimated cost:",
                                    counted(all.count, "short-lived allocation"), format_size(all.bytes),
                                    counted(all.fences, "fence"))};
  section.remarks = advice(summary.temporaries);
  return section;
}

Section peak(const Summary& summary, const SpaceTotal& space) {
  Section section{fmt::format("Peak of {}: {}", space.name, format_size(space.peak_bytes)), {}, {}, {}};
  if (summary.ranks > 1)
    section.paragraphs.push_back(
        fmt::format("Over the ranks: min {}, mean {}, max {} on rank {}.", format_size(space.min_peak_bytes),
                    format_size(static_cast<Bytes>(std::min(space.mean_peak_bytes, 0x1p63))),
                    format_size(space.peak_bytes), space.peak_rank));
  section.paragraphs.push_back(
      fmt::format("Live at the peak, {} into the run{}:", format_time(space.peak_time_ns),
                  space.peak_region.empty() ? "" : ", in region " + detail::quote(space.peak_region)));
  section.table.columns = {"Label", "Kind", "Count", "Bytes", "Share"};
  for (const Label& live : space.live_at_peak) {
    const double share =
        100 * static_cast<double>(live.bytes_at_peak) / static_cast<double>(space.peak_bytes);
    section.table.rows.push_back({label(live.label),
                                  kind(live.kind),
                                  number(live.count_at_peak),
                                  size(live.bytes_at_peak),
                                  {fmt::format("{:.1f}%", share), live.bytes_at_peak}});
  }
  if (space.peak_held_bytes != space.peak_bytes)
    section.remarks = {fmt::format("With Stiva's whole blocks in place of its loans, Kokkos held at most {}.",
                                   format_size(space.peak_held_bytes))};
  return section;
}

Section reserve(const Summary& summary) {
  Section section{"Reserve for the next run", {}, {}, {}};
  const std::string measured = summary.reserve_setting(&SpaceTotal::reserve_bytes);
  const std::string estimated = summary.reserve_setting(&SpaceTotal::estimated_reserve_bytes);
  section.table.columns = {"Setting", "Basis"};
  if (!measured.empty())
    section.table.rows.push_back(
        {text("STIVA_RESERVE=" + measured), text("measured: this run's peak of scratch")});
  if (estimated != measured)
    section.table.rows.push_back(
        {text("STIVA_RESERVE=" + estimated), text("estimated: once the temporaries above are scratch")});
  if (section.table.rows.empty())
    section.paragraphs = {"Nothing: the run has no scratch and no temporaries."};
  return section;
}

Cell direction(const CopyTotal& copy) {
  std::string words = copy.direction;
  std::ranges::replace(words, '_', ' ');
  return text(words);
}

Section directions(const Summary& summary) {
  Section section{"Copies by direction", {}, {{"Direction", "Count", "Bytes", "Most into"}, {}}, {}};
  for (const CopyTotal& total : summary.directions) {
    const auto largest = std::ranges::find(summary.copies, total.direction, &CopyTotal::direction);
    section.table.rows.push_back(
        {direction(total), number(total.count), size(total.bytes), label(largest->to_label)});
  }
  if (summary.directions.empty()) section.paragraphs = {"None."};
  return section;
}

Section regions(const Summary& summary) {
  Section section{"Regions", {"Each with the regions inside it:"}, {}, {}};
  section.table.columns = {"Region", "Calls", "Host time", "Allocations", "Bytes", "Loans", "Fences"};
  for (const RegionTotal& region : summary.regions)
    section.table.rows.push_back(
        {text(region.depth == 0 ? "(whole run)" : std::string(2 * region.depth, ' ') + region.name),
         number(region.calls), duration(region.time_ns), number(region.allocations), size(region.bytes),
         number(region.loans), number(region.fences)});
  return section;
}

Section labels(const Summary& summary) {
  Section section{"All labels", {}, {}, {}, true};
  section.table.columns = {"Label", "Space", "Kind", "Count", "Bytes", "Largest", "Ranks", "Region"};
  for (const LabelTotal& total : summary.labels)
    section.table.rows.push_back({label(total.label), text(total.space), kind(total.kind),
                                  number(total.count), size(total.bytes), size(total.largest_bytes),
                                  number(total.ranks), regions_of(total)});
  return section;
}

/// The terminal shows only the peak of the highest rank, which such a label may be no part of.
Section uneven_labels(const Summary& summary) {
  Section section{"Labels on some ranks only", {}, {{"Label", "Space", "Kind", "Ranks", "Largest"}, {}}, {}};
  for (const LabelTotal& total : summary.labels)
    if (total.ranks < summary.ranks)
      section.table.rows.push_back({label(total.label), text(total.space), kind(total.kind),
                                    number(total.ranks), size(total.largest_bytes)});
  return section;
}

Section copies(const Summary& summary) {
  Section section{"All copies", {}, {{"From", "To", "Direction", "Count", "Bytes"}, {}}, {}, true};
  for (const CopyTotal& copy : summary.copies)
    section.table.rows.push_back({text(label(copy.from_label).text + " in " + copy.from_space),
                                  text(label(copy.to_label).text + " in " + copy.to_space), direction(copy),
                                  number(copy.count), size(copy.bytes)});
  return section;
}

Section fences(const Summary& summary) {
  Section section{"All fences", {}, {{"Fence", "Count", "Waited"}, {}}, {}, true};
  for (const Fence& fence : summary.fences)
    section.table.rows.push_back({label(fence.name), number(fence.count), duration(fence.time_ns)});
  return section;
}

}  // namespace

Document describe(const Summary& summary) {
  Document document{summary.program, format_time(summary.duration_ns), summary.notes, {temporaries(summary)}};
  if (summary.ranks > 1) document.subtitle += fmt::format(" on {} ranks, whose counts add up", summary.ranks);
  document.subtitle += ". Figures are measured unless marked as estimated.";
  for (const SpaceTotal& space : summary.spaces)
    if (space.peak_bytes > 0) document.sections.push_back(peak(summary, space));
  document.sections.push_back(reserve(summary));
  document.sections.push_back(directions(summary));
  for (const auto make : {uneven_labels, regions, labels, copies, fences})
    if (Section section = make(summary); !section.table.rows.empty())
      document.sections.push_back(std::move(section));
  return document;
}

}  // namespace stiva::profiler
