// SPDX-License-Identifier: Apache-2.0
#include "command/report/changes.hpp"

#include <algorithm>
#include <map>

#include "command/report/cells.hpp"
#include "profiler/format/sort.hpp"

namespace stiva::profiler {
namespace {

/// By name and part.
using Rows = std::map<std::pair<std::string, std::string>, Figures>;

Rows spaces_of(const Summary& summary) {
  Rows rows;
  for (const SpaceTotal& space : summary.spaces) rows[{space.name, ""}].peak_bytes = space.peak_bytes;
  for (const LabelTotal& total : summary.labels)
    if (!is_loan(total.kind)) add_to(rows[{total.space, ""}].count, total.count);
  return rows;
}

/// A View and the loan that replaces it share a row.
Rows labels_of(const Summary& summary) {
  Rows rows;
  for (const LabelTotal& total : summary.labels) {
    Figures& figures = rows[{total.label, total.space}];
    add_to(figures.time_ns, total.time_ns);
    add_to(figures.count, is_loan(total.kind) ? 0 : total.count);
    add_to(figures.fences, total.fences);
  }
  for (const SpaceTotal& space : summary.spaces)
    for (const Label& live : space.live_at_peak)
      add_to(rows[{live.label, space.name}].peak_bytes, live.bytes_at_peak);
  return rows;
}

Rows regions_of(const Summary& summary) {
  Rows rows;
  std::vector<std::string> paths{""};
  for (Index i = 1; i < summary.regions.size(); ++i) {
    const RegionTotal& region = summary.regions[i];
    paths.push_back(region.parent == 0 ? region.name : paths[region.parent] + " / " + region.name);
    rows[{paths.back(), ""}] = {region.time_ns, region.peak_bytes, region.allocations, region.fences};
  }
  return rows;
}

/// Those with no label go by their function, and not by their line, which an edit moves.
Rows operations_of(const Summary& summary) {
  Rows rows;
  for (const OperationTotal& total : summary.operations.rows) {
    const bool has_name = !total.label.empty() || total.origin.frames.empty();
    const std::string name = has_name ? total.label : "in " + total.origin.frames.front().function;
    Figures& figures = rows[{name, std::string(name_of(total.call))}];
    add_to(figures.time_ns, total.time_ns);
    add_to(figures.count, total.count);
  }
  return rows;
}

std::uint64_t distance(const Change& change, std::uint64_t Figures::* figure) {
  const auto [least, most] = std::minmax(change.before.*figure, change.after.*figure);
  return most - least;
}

std::vector<Change> differences(const Rows& before, const Rows& after) {
  std::map<Rows::key_type, Change> changes;
  for (const auto& [key, figures] : before) changes[key] = {key.first, key.second, figures, {}};
  for (const auto& [key, figures] : after)
    changes[key] = {key.first, key.second, changes[key].before, figures};
  std::erase_if(changes, [](const auto& entry) { return entry.second.before == entry.second.after; });
  return largest_first(changes, [](const Change& change) {
    return std::tuple(distance(change, &Figures::time_ns), distance(change, &Figures::count),
                      distance(change, &Figures::peak_bytes));
  });
}

Figures whole_run(const Summary& summary) {
  const RegionTotal& all = summary.regions.front();
  return {summary.duration_ns, summary.spaces.empty() ? 0 : summary.spaces.front().peak_bytes,
          all.allocations, all.fences};
}

struct Column {
  const char* title;
  std::uint64_t Figures::* figure;
  Cell (*cell)(std::uint64_t);
};

Cell difference(const Change& change, const Column& column) {
  const std::uint64_t by = distance(change, column.figure);
  if (by == 0) return {"same", 0};
  const bool has_fallen = change.after.*column.figure < change.before.*column.figure;
  return {(has_fallen ? '-' : '+') + column.cell(by).text,
          has_fallen ? -static_cast<double>(by) : static_cast<double>(by)};
}

/// `names` are the titles of the name's column, and of the part's if it has one.
Section table_of(const std::string& title, const std::vector<Change>& changes,
                 const std::vector<std::string>& names, const std::vector<Column>& columns) {
  Section section{.title = title, .table = {names}};
  for (const Column& column : columns)
    section.table.columns.insert(section.table.columns.end(), {column.title, "Change"});
  for (const Change& change : changes) {
    auto& row = section.table.rows.emplace_back(1, cells::label(change.name));
    if (names.size() > 1) row.push_back(cells::text(change.part));
    for (const Column& column : columns)
      row.insert(row.end(), {column.cell(change.after.*column.figure), difference(change, column)});
  }
  return section;
}

}  // namespace

Changes compare(const Summary& before, const Summary& after) {
  Changes changes{{after.program, "", whole_run(before), whole_run(after)},
                  differences(spaces_of(before), spaces_of(after)),
                  differences(labels_of(before), labels_of(after)),
                  differences(regions_of(before), regions_of(after)),
                  {},
                  {}};
  if (before.operations.are_all_seen && after.operations.are_all_seen)
    changes.operations = differences(operations_of(before), operations_of(after));
  if (before.ranks != after.ranks)
    changes.notes.push_back(
        fmt::format("The baseline has {}, and this run has {}.", counted(before.ranks, "rank"), after.ranks));
  for (const std::string& note : before.notes) changes.notes.push_back("Of the baseline: " + note);
  return changes;
}

std::vector<Section> describe_changes(const Changes& changes) {
  const Column time{"Time", &Figures::time_ns, cells::duration},
      peak{"Peak", &Figures::peak_bytes, cells::size},
      allocations{"Allocations", &Figures::count, cells::number},
      fences{"Fences", &Figures::fences, cells::number};
  Section run = table_of("Since the baseline", {changes.run}, {"Program"}, {time, peak, allocations, fences});
  run.paragraphs = {fmt::format("This run took {}, and the baseline {}: it is {:.2f} times as fast.",
                                format_time(changes.run.after.time_ns),
                                format_time(changes.run.before.time_ns),
                                share_of(changes.run.before.time_ns, changes.run.after.time_ns))};
  run.remarks = changes.notes;
  std::vector<Section> sections{
      run, table_of("Changes by memory space", changes.spaces, {"Space"}, {peak, allocations}),
      table_of("Changes by label", changes.labels, {"Label", "Space"},
               {time, {"At the peak", peak.figure, peak.cell}, allocations, fences}),
      table_of("Changes by region", changes.regions, {"Region"}, {time, peak, allocations, fences}),
      table_of("Changes in reductions, scans and copies", changes.operations, {"Label", "Call"},
               {{"Host waited", time.figure, time.cell}, {"Count", allocations.figure, allocations.cell}})};
  std::erase_if(sections, [](const Section& section) { return section.table.rows.empty(); });
  return sections;
}

}  // namespace stiva::profiler
