// SPDX-License-Identifier: Apache-2.0
#include "profiler/format/references.hpp"

#include <algorithm>

namespace stiva::profiler {
namespace {

constexpr std::size_t max_region_depth = 256;

void check_index(Index index, std::size_t size, const char* path) {
  if (index >= size) throw BadField{path, "refers to an entry that is not there"};
}

template <class... Columns>
void check_columns(const char* path, std::size_t rows, const Columns&... columns) {
  if (((columns.size() != rows) || ...)) throw BadField{path, "has columns of different lengths"};
}

void check_spans(const Profile& profile, const Spans& spans, const char* path) {
  check_columns(path, spans.region.size(), spans.thread, spans.begin_ns, spans.duration_ns);
  for (const Index region : spans.region) check_index(region, profile.regions.size(), path);
}

void check_stacks(const Profile& profile) {
  const std::size_t stacks = profile.stacks.size();
  for (const Stack& stack : profile.stacks)
    for (const Index frame : stack) check_index(frame, profile.frames.size(), ".stacks");
  for (const Label& label : profile.labels)
    for (const Site& site : label.sites) check_index(site.stack, stacks, ".labels[].sites[].stack");
  for (const Direct& direct : profile.direct)
    if (direct.stack) check_index(*direct.stack, stacks, ".direct[].stack");
  if (!profile.failure) return;
  const Failure& failure = *profile.failure;
  if (failure.stack) check_index(*failure.stack, stacks, ".failure.stack");
  check_index(failure.region, profile.regions.size(), ".failure.region");
  for (const LiveLabel& live : failure.live)
    check_index(live.label, profile.labels.size(), ".failure.live[].label");
}

void check_windows(const Profile& profile) {
  for (const Window& window : profile.windows) {
    check_columns(".windows[]", window.time_ns.size(), window.label, window.bytes);
    if (window.time_ns.empty()) throw BadField{".windows[]", "has no rows"};
    for (const Index label : window.label) check_index(label, profile.labels.size(), ".windows[].label");
    check_spans(profile, window.spans, ".windows[].spans");
  }
}

void check_places(const Profile& profile, const Tally& tally) {
  for (const Place& place : tally.places)
    check_index(place.region, profile.regions.size(), ".labels[].places[].region");
}

void check_operations(const Profile& profile) {
  if (!profile.operations) return;
  for (const Operation& operation : *profile.operations) {
    check_index(operation.stack, profile.stacks.size(), ".operations[].stack");
    if (operation.copy) check_index(*operation.copy, profile.copies.size(), ".operations[].copy");
  }
}

void check_regions(const Profile& profile) {
  if (profile.regions.empty()) throw BadField{".regions", "must start with the whole run"};
  for (Index i = 0; i < profile.regions.size(); ++i) {
    check_index(profile.regions[i].parent, std::max<Index>(i, 1), ".regions[].parent");
    for (const RegionMemory& memory : profile.regions[i].memory)
      check_index(memory.space, profile.spaces.size(), ".regions[].memory[].space");
  }
  if (std::ranges::max(depths_of(profile.regions)) > max_region_depth)
    throw BadField{".regions", "are nested deeper than the limit of 256"};
  check_spans(profile, profile.spans, ".spans");
}

}  // namespace

void check_references(const Profile& profile) {
  check_regions(profile);
  check_stacks(profile);
  check_windows(profile);
  check_operations(profile);
  for (const Space& space : profile.spaces) {
    check_index(space.peak_region, profile.regions.size(), ".spaces[].peak_region");
    const Timeline& timeline = space.timeline;
    check_columns(".spaces[].timeline", timeline.time_ns.size(), timeline.bytes, timeline.held_bytes);
    for (const Series& series : timeline.series) {
      check_index(series.label, profile.labels.size(), ".spaces[].timeline.series[].label");
      check_columns(".spaces[].timeline", timeline.time_ns.size(), series.bytes);
    }
  }
  for (const Label& label : profile.labels) {
    check_index(label.space, profile.spaces.size(), ".labels[].space");
    check_places(profile, label);
    for (const Site& site : label.sites) check_places(profile, site);
  }
  for (const Copy& copy : profile.copies) {
    check_index(copy.from_space, profile.spaces.size(), ".copies[].from_space");
    check_index(copy.to_space, profile.spaces.size(), ".copies[].to_space");
  }
}

}  // namespace stiva::profiler
