// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include "command/report/cells.hpp"
#include "command/report/temporaries.hpp"

namespace stiva::profiler {
namespace {

void explain_temporaries(const Summary& summary, std::vector<std::string>& remarks) {
  const auto any = [&](auto predicate) { return std::ranges::any_of(summary.temporaries, predicate); };
  if (summary.gain.is_measured && any([](const LabelTotal& total) { return total.timed_count == 0; }))
    remarks.emplace_back("A row with no time is too small to be timed: under 128 KiB, on the host.");
  const auto is_resized = [](const auto& site) {
    return site.second.origin.callee.starts_with("Kokkos::re");
  };
  if (any([&](const LabelTotal& total) {
        return total.label.empty() && std::ranges::any_of(total.sites, is_resized);
      }))
    remarks.emplace_back("Kokkos::resize and realloc give no label to a View that was default-constructed.");
  if (any([](const LabelTotal& total) { return total.sites.size() > 1; }))
    remarks.emplace_back("`stiva report --callers 1` lists every place of a row, the busiest first.");
  if (any([](const LabelTotal& total) { return has_kokkos_prefix(total.label); }))
    remarks.emplace_back("Kokkos allocates the \"Kokkos::\" labels for itself; only autopool reaches them.");
  if (any([](const LabelTotal& total) { return is_scatter_copy(total.label); }))
    remarks.emplace_back(
        "The \"duplicated_\" labels are a ScatterView's copies, which no lock reaches. Use autopool, keep "
        "the ScatterView and reset it, or write stiva::scatter_add.");
  if (any([](const LabelTotal& total) { return total.space == "Cuda" && !total.is_direct; }))
    remarks.emplace_back("Each cudaFree also waits for the device, which Kokkos does not report as a fence.");
  if (any(&LabelTotal::is_direct))
    remarks.emplace_back("A row marked (direct) is a call that bypasses Kokkos, as in Thrust or cuSPARSE.");
  const auto lacks_line = [](const auto& site) { return site.second.origin.frames.front().file.empty(); };
  if (any([&](const LabelTotal& total) { return std::ranges::any_of(total.sites, lacks_line); }))
    remarks.emplace_back(
        "For files and lines, compile with -g (-g1 is enough) and do not strip the program.");
}

std::string row_name(const LabelTotal& total) {
  if (total.is_direct) return total.label + " (direct)";
  return cells::label(total.label).text +
         (total.labels > 1 ? " (" + counted(total.labels, "label") + ')' : "");
}

}  // namespace

Section describe_temporaries(const Summary& summary) {
  using namespace cells;
  Section section{.title = "Temporaries", .precedes_charts = true};
  if (summary.temporaries.empty()) {
    section.paragraphs = {
        summary.misses_allocations ? "None among the allocations that were reported."
        : summary.is_watched
            ? "None: no line allocates a View again after freeing one. A run of more steps may."
            : "None among Kokkos' allocations; calls that bypass Kokkos were not watched."};
    return section;
  }
  const bool is_timed = summary.gain.is_measured;
  const bool has_sites =
      std::ranges::any_of(summary.temporaries, [](const auto& total) { return !total.sites.empty(); });
  const bool has_regions = summary.regions.size() > 1;
  std::vector<std::string>& columns = section.table.columns;
  columns = {"Label", "Space", "Count", "Total size", "Fences"};
  if (is_timed) columns.insert(columns.begin() + 1, {"Time", "Of the run"});
  if (has_sites) columns.emplace_back("Where");
  if (has_regions) columns.emplace_back("Region");

  LabelTotal all;
  for (const LabelTotal& total : summary.temporaries) {
    auto& row = section.table.rows.emplace_back();
    row = {text(row_name(total) + (total.recurs ? "" : " (outside the main loop)")), text(total.space),
           number(total.count), size(total.bytes), number(total.fences)};
    if (is_timed && total.timed_count == 0) row.insert(row.begin() + 1, 2, Cell{"-", 0});
    if (is_timed && total.timed_count > 0)
      row.insert(row.begin() + 1, {duration(total.time_ns), share(total.time_ns, summary.time_ns)});
    if (has_sites) row.push_back(where(total));
    if (has_regions) row.push_back(regions_of(total));
    for (const auto sum : {&LabelTotal::count, &LabelTotal::bytes, &LabelTotal::fences, &LabelTotal::time_ns,
                           &LabelTotal::fault_ns, &LabelTotal::timed_count})
      add_to(all.*sum, total.*sum);
  }
  const std::string faults =
      all.fault_ns > 0 ? fmt::format(" ({} of it in page faults, estimated)", format_time(all.fault_ns)) : "";
  const bool has_time = is_timed && all.timed_count > 0;
  section.paragraphs = {fmt::format(
      "{} of {} in all caused {}{}. Those of the main loop come first, the worst by {}:",
      counted(all.count, "short-lived allocation"), format_size(all.bytes), counted(all.fences, "fence"),
      has_time ? " and took " + format_time(all.time_ns) + faults : "",
      has_time ? "the time in allocating and freeing" : "estimated cost")};
  explain_temporaries(summary, section.remarks);
  return section;
}

Section describe_callers(const Summary& summary, std::size_t callers) {
  Section section{
      .title = "Callers", .table = {{"Label", "Call stack"}}, .shown = Section::Shown::OnTerminal};
  for (const LabelTotal& total : summary.temporaries) {
    Cell stacks;
    stacks.more = cells::lines_of(total, callers);
    if (callers == 0 || stacks.more.empty()) continue;
    stacks.text = stacks.more.front();
    stacks.more.erase(stacks.more.begin());
    section.table.rows.push_back({cells::text(row_name(total)), stacks});
  }
  return section;
}

Section describe_phases(const Summary& summary) {
  using namespace cells;
  const Gain& gain = summary.gain;
  Section section{"Start-up and steady state"};
  if (!summary.steady_from_ns) return section;
  section.paragraphs = {
      fmt::format("The main loop begins {} into the run.", format_time(*summary.steady_from_ns))};
  section.table.columns = {"Allocations", "Count", "Total size"};
  if (gain.is_measured)
    section.table.columns.insert(section.table.columns.end(), {"Time", "Pooling would save"});
  for (const auto& [name, phase] :
       {std::pair("Once, or outside the main loop", gain.once), {"Recurring", gain.recurring}}) {
    auto& row = section.table.rows.emplace_back();
    row = {text(name), number(phase.allocations), size(phase.bytes)};
    if (gain.is_measured) row.insert(row.end(), {duration(phase.time_ns), duration(phase.saving_ns)});
  }
  return section;
}

Section describe_operations(const Summary& summary) {
  using namespace cells;
  Section section{
      .title = "Reductions, scans and copies",
      .paragraphs = {"The host's time in each call, which includes its wait for earlier kernels:"},
      .table = {{"Label", "Call", "Count", "Host waited", "Of the run", "Where"}}};
  for (const OperationTotal& total : summary.operations.rows) {
    Cell place = text(total.origin.frames.empty() ? "-" : total.origin.where());
    place.more = lines_of(total.origin, SIZE_MAX);
    section.table.rows.push_back({label(total.label), text(name_of(total.call)), number(total.count),
                                  duration(total.time_ns), share(total.time_ns, summary.time_ns), place});
  }
  return section;
}

}  // namespace stiva::profiler
