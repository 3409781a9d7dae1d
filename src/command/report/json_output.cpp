// SPDX-License-Identifier: Apache-2.0
#include "command/report/json_output.hpp"

#include <nlohmann/json.hpp>

namespace stiva::profiler {

// These members' names are keys of the report.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CopyTotal, direction, from_space, from_label, to_space, to_label, count,
                                   bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fence, name, count, time_ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Frame, function, file, line, module, offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Phase, allocations, bytes, time_ns, saving_ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RegionTotal, name, parent, calls, time_ns, allocations, bytes, loans,
                                   fences, peak_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Figures, time_ns, peak_bytes, count, fences)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Change, name, part, before, after)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Changes, run, spaces, labels, regions, operations, notes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TeamScratchPeak, label, given_bytes, peak_bytes)

namespace {

using Json = nlohmann::json;

template <class Item, class Convert>
Json array_of(const std::vector<Item>& items, Convert convert) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(convert(item));
  return array;
}

Json site_json(const SiteTotal* site) {
  return {{"count", site->count}, {"callee", site->origin.callee}, {"frames", site->origin.frames}};
}

Json label_json(const LabelTotal& total) {
  return {{"label", total.label},
          {"space", total.space},
          {"kind", total.is_direct ? "direct" : name_of(total.kind)},
          {"count", total.count},
          {"bytes", total.bytes},
          {"largest_bytes", total.largest_bytes},
          {"fences", total.fences},
          {"fence_ns", total.fence_ns},
          {"ranks", total.ranks},
          {"region", total.main_region()},
          {"regions", total.regions},
          {"labels", total.labels},
          {"timed_count", total.timed_count},
          {"time_ns", total.time_ns},
          {"fault_ns", total.fault_ns},
          {"saving_ns", total.saving_ns},
          {"sites", array_of(total.sorted_sites(), site_json)}};
}

Json temporaries_json(const Summary& summary) {
  Json array = Json::array();
  for (const LabelTotal& total : summary.temporaries) {
    if (total.is_direct) continue;
    array.push_back(label_json(total));
    array.back()["recurs"] = total.recurs;
  }
  return array;
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json gain_json(const Summary& summary) {
  const Gain& gain = summary.gain;
  return {{"measured", gain.is_measured},
          {"saving_ns", gain.saving_ns},
          {"share", gain.share},
          {"drop_in_saving_ns", or_null(gain.drop_in_saving_ns)},
          {"has_autopool", summary.has_autopool},
          {"has_drop_in", summary.has_drop_in},
          {"first_step", step_names[static_cast<int>(gain.first_step)]},
          {"steady_from_ns", or_null(summary.steady_from_ns)},
          {"once", gain.once},
          {"recurring", gain.recurring}};
}

Json operation_json(const OperationTotal& total) {
  return {{"call", name_of(total.call)}, {"label", total.label},         {"count", total.count},
          {"time_ns", total.time_ns},    {"waits", total.waits},         {"saving_ns", total.saving_ns},
          {"recurs", total.recurs},      {"frames", total.origin.frames}};
}

Json last_moment_json(const std::optional<LastMoment>& moment) {
  if (!moment) return {};
  const auto live = [](const LabelTotal& total) -> Json {
    return {{"label", total.label},
            {"space", total.space},
            {"kind", name_of(total.kind)},
            {"count", total.count},
            {"bytes", total.bytes}};
  };
  Json json{{"rank", moment->rank},
            {"live", array_of(moment->live, live)},
            {"direct_bytes", moment->direct_bytes},
            {"failure", nullptr}};
  if (const std::optional<Failure>& failure = moment->failure)
    json["failure"] = {{"call", failure->call},          {"space", failure->space},
                       {"bytes", failure->bytes},        {"count", failure->count},
                       {"time_ns", failure->time_ns},    {"region", moment->region},
                       {"frames", moment->origin.frames}};
  return json;
}

Json rank_json(const RankPeak& peak) {
  return {{"rank", peak.rank},
          {"peak_bytes", peak.bytes},
          {"peak_time_ns", peak.time_ns},
          {"peak_held_bytes", peak.held_bytes}};
}

Json live_json(const Label& label) {
  return {{"label", label.label},
          {"kind", name_of(label.kind)},
          {"count", label.count_at_peak},
          {"bytes", label.bytes_at_peak}};
}

Json space_json(const SpaceTotal& space) {
  return {{"name", space.name},
          {"peak_bytes", space.peak_bytes},
          {"peak_rank", space.peak_rank},
          {"peak_time_ns", space.peak_time_ns},
          {"peak_region", space.peak_region},
          {"min_peak_bytes", space.min_peak_bytes},
          {"mean_peak_bytes", space.mean_peak_bytes},
          {"peak_held_bytes", space.peak_held_bytes},
          {"reserve_bytes", space.reserve_bytes},
          {"estimated_reserve_bytes", space.estimated_reserve_bytes},
          {"unmatched_frees", space.unmatched_frees},
          {"rank_peaks", array_of(space.rank_peaks, rank_json)},
          {"live_at_peak", array_of(space.live_at_peak, live_json)}};
}

Json direction_json(const CopyTotal& copy) {
  return {{"direction", copy.direction}, {"count", copy.count}, {"bytes", copy.bytes}};
}

}  // namespace

std::string to_report_json(const Summary& summary, const std::optional<Changes>& changes) {
  const Json report{{"format", "stiva-report"},
                    {"format_version", 1},
                    {"program", summary.program},
                    {"ranks", summary.ranks},
                    {"duration_ns", summary.duration_ns},
                    {"notes", summary.notes},
                    {"spaces", array_of(summary.spaces, space_json)},
                    {"finished", summary.is_finished},
                    {"last_moment", last_moment_json(summary.last_moment)},
                    {"gain", gain_json(summary)},
                    {"changes", or_null(changes)},
                    {"operations", array_of(summary.operations.rows, operation_json)},
                    {"temporaries", temporaries_json(summary)},
                    {"direct", array_of(summary.direct, label_json)},
                    {"reserve", summary.reserve_setting(&SpaceTotal::reserve_bytes)},
                    {"estimated_reserve", summary.reserve_setting(&SpaceTotal::estimated_reserve_bytes)},
                    {"labels", array_of(summary.labels, label_json)},
                    {"regions", summary.regions},
                    {"directions", array_of(summary.directions, direction_json)},
                    {"copies", summary.copies},
                    {"fences", summary.fences},
                    {"team_scratch", summary.team_scratch}};
  return report.dump(1, ' ', true) + '\n';
}

}  // namespace stiva::profiler
