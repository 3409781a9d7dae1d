// SPDX-License-Identifier: Apache-2.0
#include "command/report/charts.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "command/report/words.hpp"
#include "profiler/format/sort.hpp"

namespace stiva::profiler {
namespace {

using Json = nlohmann::json;

constexpr std::size_t max_labels_at_peak = 24;

void copy_row(const Timeline& from, std::size_t row, Nanoseconds time, Timeline& to) {
  to.time_ns.push_back(time);
  to.bytes.push_back(from.bytes[row]);
  to.held_bytes.push_back(from.held_bytes[row]);
  for (std::size_t i = 0; i < from.series.size(); ++i)
    to.series[i].bytes.push_back(from.series[i].bytes[row]);
}

/// A timeline, with a row for every change where the profile has them.
struct FineTimeline : Timeline {
  Json events = Json::object();  ///< by row: the label that came or went, and by how many bytes
};

void add_window(const Profile& profile, Index space, const Window& window, FineTimeline& result) {
  std::vector<Bytes> levels(profile.labels.size());
  Bytes in_use = 0, held = 0;
  const auto add_row = [&](Nanoseconds time) {
    result.time_ns.push_back(time);
    result.bytes.push_back(in_use);
    result.held_bytes.push_back(held);
    for (Series& series : result.series) series.bytes.push_back(levels[series.label]);
  };
  for (std::size_t i = 0; i < window.label.size(); ++i) {
    const Label& label = profile.labels[window.label[i]];
    if (i == window.opening_rows && i > 0) add_row(window.time_ns[i]);
    if (label.space != space) continue;
    const Bytes change = window.bytes[i] - std::exchange(levels[window.label[i]], window.bytes[i]);
    in_use += label.kind == Kind::Block ? 0 : change;
    held += is_loan(label.kind) ? 0 : change;
    if (i < window.opening_rows) continue;
    result.events[std::to_string(result.time_ns.size())] = {series_name(label),
                                                            static_cast<std::int64_t>(change)};
    add_row(window.time_ns[i]);
  }
}

FineTimeline with_windows(const Profile& profile, Index space) {
  const Timeline& coarse = profile.spaces[space].timeline;
  FineTimeline result;
  for (const Series& series : coarse.series) result.series.push_back({series.label, {}});
  std::size_t row = 0;
  const std::size_t rows = coarse.time_ns.size();
  for (const Window& window : profile.windows) {
    for (; row < rows && coarse.time_ns[row] < window.time_ns.front(); ++row)
      copy_row(coarse, row, coarse.time_ns[row], result);
    add_window(profile, space, window, result);
    const Nanoseconds end = window.time_ns.back();
    while (row < rows && coarse.time_ns[row] <= end) ++row;
    if (row > 0 && row < rows) copy_row(coarse, row - 1, end + 1, result);
  }
  for (; row < rows; ++row) copy_row(coarse, row, coarse.time_ns[row], result);
  return result;
}

/// As the table of the peak has them.
Json labels_at_peak(const Profile& profile, Index space) {
  std::vector<const Label*> live;
  for (const Label& label : profile.labels)
    if (label.space == space && label.count_at_peak > 0) live.push_back(&label);
  sort_largest_first(live, &Label::bytes_at_peak);
  Json rows = Json::array();
  Bytes rest = 0;
  for (const Label* label : live) {
    if (rows.size() < max_labels_at_peak)
      rows.push_back(Json::array({series_name(*label), format_size(label->bytes_at_peak)}));
    else
      add_to(rest, label->bytes_at_peak);
  }
  if (live.size() > rows.size())
    rows.push_back(Json::array({counted(live.size() - rows.size(), "other label"), format_size(rest)}));
  return rows;
}

/// The calls of the thread that started Kokkos, as [name, depth, begin, duration].
void add_regions(const Profile& profile, Json& chart) {
  const std::vector<std::size_t> depths = depths_of(profile.regions);
  std::map<std::pair<Nanoseconds, Index>, Nanoseconds> calls;
  std::vector<const Spans*> all{&profile.spans};
  for (const Window& window : profile.windows) all.push_back(&window.spans);
  for (const Spans* spans : all)
    for (std::size_t i = 0; i < spans->region.size(); ++i)
      if (spans->thread[i] == 1) calls[{spans->begin_ns[i], spans->region[i]}] = spans->duration_ns[i];
  std::map<std::string_view, std::size_t> positions;
  Json names = Json::array(), rows = Json::array();
  for (const auto& [call, duration] : calls) {
    const std::string& name = profile.regions[call.second].name;
    const auto [position, is_new] = positions.try_emplace(name, names.size());
    if (is_new) names.push_back(name);
    rows.push_back({position->second, depths[call.second], call.first, duration});
  }
  Count all_calls = 0;
  for (Index region = 1; region < profile.regions.size(); ++region)
    add_to(all_calls, profile.regions[region].calls);
  chart["regionNames"] = std::move(names);
  chart["lacksCalls"] = rows.size() < all_calls;
  chart["calls"] = std::move(rows);
}

Json chart_of(const Profile& profile, Index index, Count rank) {
  const Space& space = profile.spaces[index];
  FineTimeline timeline = with_windows(profile, index);
  sort_largest_first(timeline.series,
                     [&](const Series& series) { return profile.labels[series.label].bytes_at_peak; });
  Count changes = 0;
  for (const Label& label : profile.labels)
    changes += label.space == index ? label.count + label.freed_count : 0;
  Json exact = Json::array();
  for (const Window& window : profile.windows)
    exact.push_back({window.time_ns.front(), window.time_ns.back()});
  Json chart{{"rank", rank},
             {"duration", profile.process.duration_ns},
             {"peak", space.peak_bytes},
             {"peakTime", space.peak_time_ns},
             {"peakSize", format_size(space.peak_bytes)},
             {"peakMoment", format_time(space.peak_time_ns)},
             {"peakRegion", profile.regions[space.peak_region].name},
             {"atPeak", labels_at_peak(profile, index)},
             {"changes", changes},
             {"exact", exact},
             {"events", timeline.events},
             {"times", timeline.time_ns},
             {"totals", timeline.bytes},
             {"held", timeline.held_bytes},
             {"series", Json::array()}};
  for (const Series& series : timeline.series)
    chart["series"].push_back({{"name", series_name(profile.labels[series.label])}, {"bytes", series.bytes}});
  add_regions(profile, chart);
  return chart;
}

}  // namespace

void Charts::add(const Profile& profile, Count rank) {
  ++profiles_;
  for (Index index = 0; index < profile.spaces.size(); ++index) {
    const Space& space = profile.spaces[index];
    if (space.timeline.time_ns.empty()) continue;
    Ranks& ranks = spaces_[space.name];
    const auto added = ranks.emplace(std::pair(~space.peak_bytes, rank), "");
    const auto surplus = ranks.size() > max_ranks ? std::prev(ranks.end(), 2) : ranks.end();
    if (added != surplus) added->second = chart_of(profile, index, rank).dump(-1, ' ', true);
    if (surplus != ranks.end()) ranks.erase(surplus);
  }
}

std::string Charts::finish() const {
  std::multimap<Bytes, std::string> spaces;
  for (const auto& [name, ranks] : spaces_) {
    std::string list;
    for (const auto& [key, chart] : ranks) list.append(list.empty() ? "" : ",").append(chart);
    spaces.emplace(ranks.begin()->first.first, fmt::format(R"({{"name":{},"profiles":{},"ranks":[{}]}})",
                                                           Json(name).dump(-1, ' ', true), profiles_, list));
  }
  std::string list;
  for (const auto& [key, space] : spaces) list.append(list.empty() ? "" : ",").append(space);
  return '[' + list + ']';
}

}  // namespace stiva::profiler
