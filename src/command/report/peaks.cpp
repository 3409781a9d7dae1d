// SPDX-License-Identifier: Apache-2.0
// The report's sections on what was live: at each memory space's peak, and when a run failed.
#include <algorithm>

#include "command/report/cells.hpp"
#include "profiler/format/sort.hpp"

namespace stiva::profiler {
namespace {

using namespace cells;

std::string in_region(const std::string& region) {
  return region.empty() ? "" : ", in region " + mention(region);
}

std::string on_rank(const Summary& summary, Count rank) {
  return summary.ranks > 1 ? fmt::format(" on rank {}", rank) : "";
}

Section peak(const Summary& summary, const SpaceTotal& space) {
  Section section{fmt::format("Peak of {}: {}", space.name, format_size(space.peak_bytes))};
  if (summary.ranks > 1)
    section.paragraphs.push_back(
        fmt::format("Over the ranks: min {}, mean {}, max {} on rank {}.", format_size(space.min_peak_bytes),
                    format_size(static_cast<Bytes>(std::min(space.mean_peak_bytes, 0x1p63))),
                    format_size(space.peak_bytes), space.peak_rank));
  section.paragraphs.push_back(
      fmt::format("Live at the peak{}, {} into the run{}:", on_rank(summary, space.peak_rank),
                  format_time(space.peak_time_ns), in_region(space.peak_region)));
  section.table.columns = {"Label", "Kind", "Count", "Live size", "Share"};
  for (const Label& live : space.live_at_peak)
    section.table.rows.push_back({label(live.label), kind(live.kind), number(live.count_at_peak),
                                  size(live.bytes_at_peak), share(live.bytes_at_peak, space.peak_bytes)});
  const RankPeak& most_held = *std::ranges::max_element(space.rank_peaks, {}, &RankPeak::held_bytes);
  if (most_held.held_bytes != space.peak_bytes)
    section.remarks = {
        fmt::format("With Stiva's whole blocks in place of its loans, Kokkos held at most {}{}.",
                    format_size(most_held.held_bytes), on_rank(summary, most_held.rank))};
  return section;
}

Section surplus(const Summary& summary, const SpaceTotal& space) {
  Section section{fmt::format("What rank {} has more of in {}", space.peak_rank, space.name),
                  {"At its peak, against the mean of the other ranks at theirs:"}};
  section.table.columns = {"Label", "Kind", "On this rank", "On the others", "More"};
  if (summary.ranks == 1) return section;
  for (const Label& live : space.live_at_peak) {
    const Bytes others =
        (space.sums_at_peak.at({live.label, live.kind}) - live.bytes_at_peak) / (summary.ranks - 1);
    if (live.bytes_at_peak > others)
      section.table.rows.push_back({label(live.label), kind(live.kind), size(live.bytes_at_peak),
                                    size(others), size(live.bytes_at_peak - others)});
  }
  sort_largest_first(section.table.rows, [](const auto& row) { return row.back().number; });
  return section;
}

Section rank_peaks(const Summary& summary, const SpaceTotal& space) {
  Section section{"Peak of " + space.name + " on each rank"};
  section.table.columns = {"Rank", "Peak", "Reached after", "Most held", "Host", "Region"};
  if (summary.ranks == 1) return section;
  for (const RankPeak& rank : space.rank_peaks)
    section.table.rows.push_back({number(rank.rank), size(rank.bytes), duration(rank.time_ns),
                                  size(rank.held_bytes), text(rank.host),
                                  text(rank.region.empty() ? "-" : rank.region)});
  return section;
}

}  // namespace

Section describe_last_moment(const Summary& summary) {
  Section section{.title = "Live when the run stopped",
                  .table = {{"Label", "Space", "Kind", "Count", "Live size"}}};
  if (!summary.last_moment) return section;
  const LastMoment& moment = *summary.last_moment;
  section.title += on_rank(summary, moment.rank);
  for (const LabelTotal& live : moment.live)
    section.table.rows.push_back(
        {label(live.label), text(live.space), kind(live.kind), number(live.count), size(live.bytes)});
  if (moment.direct_bytes > 0)
    section.remarks = {
        fmt::format("Calls that bypass Kokkos held {} more.", format_size(moment.direct_bytes))};
  if (!moment.failure) return section;

  const Failure& failure = *moment.failure;
  section.title = "An allocation failed" + on_rank(summary, moment.rank);
  section.paragraphs = {fmt::format(
      "{} could not allocate {} in {}, {} into the run{}{}.", failure.call, format_size(failure.bytes),
      failure.space, format_time(failure.time_ns), in_region(moment.region),
      failure.count > 1 ? fmt::format("; it was the last of {} failures", failure.count) : "")};
  section.code = lines_of(moment.origin, 4);
  section.paragraphs.push_back(
      std::string(section.code.empty() ? "" : "Its call stack follows. ") +
      (moment.live.empty() ? "No View was live." : "The table has what was live then."));
  return section;
}

std::vector<Section> describe_peaks(const Summary& summary) {
  std::vector<Section> sections;
  for (const SpaceTotal& space : summary.spaces) {
    if (space.peak_bytes == 0) continue;
    sections.push_back(peak(summary, space));
    for (const auto make : {surplus, rank_peaks})
      if (Section section = make(summary, space); !section.table.rows.empty())
        sections.push_back(std::move(section));
  }
  return sections;
}

}  // namespace stiva::profiler
