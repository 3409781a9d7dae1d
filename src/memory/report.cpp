// SPDX-License-Identifier: Apache-2.0
#include "memory/report.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <stiva/detail/memory/copy_ledger.hpp>
#include <stiva/detail/memory/team_ledger.hpp>
#include <stiva/detail/support/text.hpp>

#include "support/table.hpp"
#include "support/words.hpp"

namespace stiva::detail {
namespace {

constexpr std::size_t most_labels = 20;

TableRow label_row(const LabelUsage& entry, std::size_t peak) {
  const long share = std::lround(100 * static_cast<double>(entry.bytes) / static_cast<double>(peak));
  return {printable(entry.label), std::to_string(entry.count), format_size(entry.bytes),
          std::to_string(share) + '%'};
}

std::string format_labels(const std::vector<LabelUsage>& labels, std::size_t peak) {
  if (labels.empty()) return "";
  std::vector<TableRow> rows{{"Live at the peak", "Count", "Size", "Share"}};
  const std::size_t shown = labels.size() > most_labels + 1 ? most_labels : labels.size();
  LabelUsage rest{'(' + counted(labels.size() - shown, "more label") + ')'};
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (i < shown) {
      rows.push_back(label_row(labels[i], peak));
    } else {
      rest.count += labels[i].count;
      rest.bytes += labels[i].bytes;
    }
  }
  if (rest.count > 0) rows.push_back(label_row(rest, peak));
  return '\n' + format_table(rows);
}

std::string format_reserve_advice(const std::vector<PeakReport>& reports) {
  std::map<std::string, std::size_t> sizes;
  for (const PeakReport& report : reports)
    if (report.size_to_reserve > 0)
      sizes[report.space] = std::max(sizes[report.space], report.size_to_reserve);
  std::string setting;
  for (const auto& [space, bytes] : sizes)
    setting += (setting.empty() ? "" : ",") + space + '=' + format_size_setting(bytes);
  return setting.empty() ? "" : "\nTo start at this size: STIVA_RESERVE=" + setting + '\n';
}

std::string format_workspaces(const std::vector<PeakReport>& reports) {
  std::map<std::string, Usage> by_space;
  for (const PeakReport& report : reports) {
    by_space[report.space].peak += report.usage.peak;
    by_space[report.space].reserved += report.usage.reserved;
  }
  std::vector<TableRow> rows{{"Small workspaces", "Peak", "Reserved"}};
  for (const auto& [space, usage] : by_space)
    rows.push_back({space, format_size(usage.peak), format_size(usage.reserved)});
  return rows.size() == 1 ? "" : '\n' + format_table(rows);
}

std::string format_team_scratch(const std::vector<TeamScratchUsage>& labels) {
  std::vector<TableRow> rows{{"Team scratch", "Given", "Peak", "Bytes to ask for"}};
  for (const TeamScratchUsage& usage : labels)
    rows.push_back({printable(usage.label), format_size(usage.given), format_size(usage.peak),
                    std::to_string(usage.peak)});
  return rows.size() == 1 ? "" : '\n' + format_table(rows);
}

std::string format_copies(const CopyCounts& counts) {
  std::vector<TableRow> rows{{"Copies", "Calls", "Size"}};
  const auto add = [&](const char* direction, const CopyCount& count) {
    if (count.calls > 0) rows.push_back({direction, std::to_string(count.calls), format_size(count.bytes)});
  };
  add("to device", counts.to_device);
  add("to host", counts.to_host);
  add("on device", counts.on_device);
  add("on host", counts.on_host);
  return rows.size() == 1 ? "" : '\n' + format_table(rows);
}

}  // namespace

std::string format_peaks(const std::vector<PeakReport>& reports) {
  if (reports.empty()) return "Stiva: no scratch or buffer has been taken.\n";
  std::string text;
  for (const PeakReport& report : reports) {
    const Usage& usage = report.usage;
    if (!text.empty()) text += '\n';
    text += "Stiva peak usage, " + report.space;
    if (report.device != 0) text += " on device " + std::to_string(report.device);
    text += ": " + format_size(usage.peak) + " (" + counted(usage.peak, "byte") + ")\n  " +
            format_size(usage.in_use) + " in use now, " + format_size(usage.reserved) + " reserved, " +
            counted(usage.upstream_allocations, "upstream allocation");
    if (usage.out_of_order_releases > 0)
      text += ", " + counted(usage.out_of_order_releases, "out-of-order release");
    text += '\n' + format_labels(report.live_at_peak, usage.peak);
  }
  return text;
}

std::string format_global_extras(const std::vector<PeakReport>& reports,
                                 const std::vector<PeakReport>& workspaces) {
  return format_team_scratch(team_peaks()) + format_workspaces(workspaces) + format_copies(counted_copies()) +
         format_reserve_advice(reports);
}

}  // namespace stiva::detail
