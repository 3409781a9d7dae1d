// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/labels.hpp"

#include <algorithm>

#include "profiler/plugin/stacks.hpp"

namespace stiva::profiler {

std::uint64_t Labels::scope_of(Index space, Kind kind) {
  return space * std::size(kind_names) + static_cast<std::uint64_t>(kind);
}

Index Labels::find(Index space, Kind kind, std::string_view name) {
  const Index index = names_.find_or_gather(scope_of(space, kind), name, overflow_);
  if (index == labels_.size()) {
    Label& label = labels_.emplace_back();
    label.label = name;
    label.space = space;
    label.kind = kind;
    levels_.emplace_back();
    repeats_.emplace_back();
  }
  return index;
}

bool Labels::has_allocation(Index space, std::string_view name) const {
  return names_.contains(scope_of(space, Kind::Allocation), name);
}

Labels::Key Labels::find_site(Index label, Index stack) {
  if (sites_.size() >= max_sites && !sites_.contains(label << 32 | stack)) stack = Stacks::empty;
  Label& owner = labels_[label];
  const auto [entry, is_new] = sites_.try_emplace(label << 32 | stack, owner.sites.size());
  if (is_new) {
    owner.sites.emplace_back().stack = stack;
    repeats_[label].push_back(&families_[family_of(owner, stack)]);
  }
  return {label, entry->second};
}

void Labels::take(Key key, Bytes bytes, Nanoseconds time, Index region) {
  if (labels_[key.label].freed_count > 0) ++labels_[key.label].repeats;
  if (key.site) {
    Repeats& repeats = *repeats_[key.label][*key.site];
    if (repeats.has_freed) ++repeats.count;
  }
  ++levels_[key.label].count;
  levels_[key.label].bytes += bytes;
  update(key, [&](Tally& tally) {
    ++tally.count;
    add_to(tally.bytes, bytes);
    tally.largest_bytes = std::max(tally.largest_bytes, bytes);
    tally.peak_count = std::max(tally.peak_count, tally.count - tally.freed_count);
    tally.peak_bytes = std::max(tally.peak_bytes, tally.bytes - tally.freed_bytes);
    tally.initialized = tally.initialized.value_or(0);
    if (!tally.timing) tally.timing.emplace().first_ns = time;
    tally.timing->last_ns = time;
    const auto place = std::ranges::find(tally.places, region, &Place::region);
    if (place != tally.places.end())
      ++place->count;
    else if (tally.places.size() < max_places)
      tally.places.push_back({region, 1});
  });
}

void Labels::release(Key key, Bytes bytes, Nanoseconds lifetime) {
  Label& label = labels_[key.label];
  add_to(label.lifetime_ns, lifetime);
  label.longest_lifetime_ns = std::max(label.longest_lifetime_ns, lifetime);
  if (key.site) repeats_[key.label][*key.site]->has_freed = true;
  --levels_[key.label].count;
  levels_[key.label].bytes -= bytes;
  update(key, [&](Tally& tally) {
    ++tally.freed_count;
    add_to(tally.freed_bytes, bytes);
  });
}

void Labels::describe(Profile& profile) const {
  profile.labels = labels_;
  profile.overflow.labels += overflow_;
  for (Index label = 0; label < labels_.size(); ++label)
    for (Index site = 0; site < repeats_[label].size(); ++site)
      profile.labels[label].sites[site].repeats = repeats_[label][site]->count;
}

}  // namespace stiva::profiler
