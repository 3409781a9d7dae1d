// SPDX-License-Identifier: Apache-2.0
#include "command/report/summary.hpp"

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include <stiva/detail/support/settings.hpp>
#include <stiva/detail/support/text.hpp>

#include "command/report/page_faults.hpp"
#include "profiler/format/sort.hpp"

namespace stiva::profiler {
namespace {

LabelTotal& named(LabelTotal& total, const Profile& profile, const Label& label) {
  total.label = label.label;
  total.space = profile.spaces[label.space].name;
  total.kind = label.kind;
  return total;
}

const char* direction_of(std::string_view from, std::string_view to) {
  if (is_host_space(from)) return is_host_space(to) ? "on_host" : "to_device";
  return is_host_space(to) ? "to_host" : "on_device";
}

/// The line is pasted into a shell, so it has only names that Stiva itself would read.
bool can_reserve(const std::string& space) {
  if (!std::ranges::all_of(space, [](unsigned char letter) { return std::isalpha(letter) != 0; }))
    return false;
  const std::string setting = space + "=1";
  try {
    detail::parse_settings(
        [&](std::string_view variable) { return variable == "STIVA_RESERVE" ? setting.c_str() : nullptr; });
    return true;
  } catch (const std::invalid_argument&) {
    return false;
  }
}

}  // namespace

std::string Summary::reserve_setting(Bytes SpaceTotal::* size) const {
  std::string setting;
  for (const SpaceTotal& space : spaces) {
    if (space.*size == 0 || !can_reserve(space.name)) continue;
    setting += (setting.empty() ? "" : ",") + space.name + '=' + detail::format_size_setting(space.*size);
  }
  return setting;
}

void Summariser::add(const Profile& profile, Count rank) {
  if (summary_.ranks++ == 0) summary_.program = profile.process.program;
  summary_.duration_ns = std::max(summary_.duration_ns, profile.process.duration_ns);
  add_to(summary_.time_ns, profile.process.duration_ns);
  summary_.is_finished = summary_.is_finished && profile.is_finished();
  summary_.is_watched = summary_.is_watched && profile.watch.has_value();
  summary_.misses_allocations = summary_.misses_allocations || misses_allocations(profile);
  summary_.sees_host = summary_.sees_host && profile.watch && profile.watch->sees_host;
  summary_.sees_fresh_pages = summary_.sees_fresh_pages && profile.watch && profile.watch->sees_fresh_pages;
  summary_.has_autopool = summary_.has_autopool || (profile.watch && profile.watch->autopool);
  summary_.has_drop_in = summary_.has_drop_in || profile.drop_in;
  notes_.add(profile, rank);

  const std::vector<Origin> origins = origins_of(profile);
  const Temporaries temporaries = find_temporaries(profile);
  if (const std::optional<Nanoseconds> begin = temporaries.loop.begin_ns)
    summary_.steady_from_ns = std::min(summary_.steady_from_ns.value_or(*begin), *begin);
  for (Index space = 0; space < profile.spaces.size(); ++space) add_space(profile, space, rank, temporaries);
  const double page_ns = time_per_fresh_page(profile);
  add_labels(profile, origins, temporaries, page_ns);
  add_direct(profile, origins, temporaries.loop, page_ns);
  operations_.add(profile, origins, temporaries.loop);
  add_last_moment(profile, rank);
  regions_.add(profile);
  add_copies(profile);
  for (const Fence& fence : profile.fences) {
    Fence& total = fences_[fence.name];
    total.name = fence.name;
    add_to(total.count, fence.count);
    add_to(total.time_ns, fence.time_ns);
  }
  for (const TeamScratchPeak& own : profile.team_scratch) {
    TeamScratchPeak& most = team_scratch_[own.label];
    most = {own.label, std::max(most.given_bytes, own.given_bytes),
            std::max(most.peak_bytes, own.peak_bytes)};
  }
}

void Summariser::add_labels(const Profile& profile, const std::vector<Origin>& origins,
                            const Temporaries& temporaries, double page_ns) {
  const auto origin_at = [&](const Label& label, const Site& site) {
    return label.label.empty() ? origins[site.stack].past_constructors() : origins[site.stack];
  };
  for (const Label& label : profile.labels) {
    LabelTotal& total =
        named(labels_[{label.label, profile.spaces[label.space].name, label.kind}], profile, label);
    ++total.ranks;
    add_to(total.count, label.count);
    add_to(total.bytes, label.bytes);
    total.add_tally(profile, label, page_ns);
    for (const Site& site : label.sites) total.add_site(origin_at(label, site), site.count);
    if (label.timing.value_or(Timing()).cost.count > 0) summary_.timed_spaces.insert(total.space);
  }

  std::set<const LabelTotal*> on_this_rank;
  for (const auto& [label, tally, sites, recurs] : temporaries.list) {
    const bool goes_by_line = label->label.empty() && sites.size() == 1;
    const std::string line = goes_by_line ? origin_at(*label, sites.front()).where() : "";
    LabelTotal& total =
        named(temporaries_[{label->label, profile.spaces[label->space].name, recurs, line}], profile, *label);
    total.recurs = recurs;
    if (on_this_rank.insert(&total).second) ++total.ranks;
    add_to(total.count, tally->freed_count);
    add_to(total.bytes, tally->freed_bytes);
    total.add_tally(profile, *tally, page_ns);
    for (const Site& site : sites) total.add_site(origin_at(*label, site), site.count);
  }
}

void Summariser::add_direct(const Profile& profile, const std::vector<Origin>& origins, const MainLoop& loop,
                            double page_ns) {
  std::set<const LabelTotal*> on_this_rank;
  for (const Direct& direct : profile.direct) {
    const Origin origin = direct.stack ? origins[*direct.stack] : Origin{};
    const std::tuple key{direct.call, direct.space, origin.where()};
    LabelTotal& total = direct_[key];
    total.label = direct.call;
    total.space = direct.space;
    total.is_direct = true;
    total.recurs =
        total.recurs || (direct.count > 1 && loop.overlaps(direct.timing.first_ns, direct.timing.last_ns));
    if (on_this_rank.insert(&total).second) ++total.ranks;
    add_to(total.count, direct.count);
    add_to(total.bytes, direct.bytes);
    total.largest_bytes = std::max(total.largest_bytes, direct.largest_bytes);
    total.add_site(origin, direct.count);
    total.add_timing(direct.timing, page_ns);
    if (direct.timing.reusable_cost.count > 0 && total.count > total.ranks) reused_direct_.insert(key);
    summary_.timed_spaces.insert(direct.space);
  }
}

void Summariser::add_last_moment(const Profile& profile, Count rank) {
  if (profile.is_finished() && !profile.failure) return;
  const std::optional<LastMoment>& known = summary_.last_moment;
  if (known && std::pair(!known->failure, known->rank) <= std::pair(!profile.failure, rank)) return;

  LastMoment moment{rank, {}, 0, profile.failure, "", {}};
  std::vector<LiveLabel> live;
  if (const std::optional<Failure>& failure = profile.failure) {
    live = failure->live;
    moment.direct_bytes = failure->direct_bytes;
    moment.region = profile.regions[failure->region].name;
    if (failure->stack) moment.origin = origin_of(profile, *failure->stack);
  } else {
    for (Index index = 0; index < profile.labels.size(); ++index)
      if (const Label& label = profile.labels[index]; label.count > label.freed_count)
        live.push_back({index, label.count - label.freed_count, label.bytes - label.freed_bytes});
    for (const Direct& direct : profile.direct) add_to(moment.direct_bytes, direct.live_bytes);
  }
  sort_largest_first(live, &LiveLabel::bytes);
  for (const LiveLabel& entry : live) {
    LabelTotal& total = named(moment.live.emplace_back(), profile, profile.labels[entry.label]);
    total.count = entry.count;
    total.bytes = entry.bytes;
  }
  summary_.last_moment = std::move(moment);
}

void Summariser::add_space(const Profile& profile, Index index, Count rank, const Temporaries& temporaries) {
  const Space& space = profile.spaces[index];
  SpaceTotal& total = spaces_[space.name];
  const bool is_first = total.ranks++ == 0;
  total.name = space.name;
  total.min_peak_bytes = is_first ? space.peak_bytes : std::min(total.min_peak_bytes, space.peak_bytes);
  total.mean_peak_bytes += static_cast<double>(space.peak_bytes);
  total.peak_held_bytes = std::max(total.peak_held_bytes, space.peak_held_bytes);
  total.reserve_bytes = std::max(total.reserve_bytes, space.peak_scratch_bytes);
  total.estimated_reserve_bytes =
      std::max(total.estimated_reserve_bytes, estimate_pooled_scratch(profile, index, temporaries));
  add_to(total.unmatched_frees, space.unmatched_frees);
  total.rank_peaks.push_back({rank, profile.process.host, space.peak_bytes, space.peak_time_ns,
                              space.peak_held_bytes, profile.regions[space.peak_region].name});
  for (const Label& label : profile.labels)
    if (label.space == index && label.count_at_peak > 0)
      add_to(total.sums_at_peak[{label.label, label.kind}], label.bytes_at_peak);
  // The lowest rank wins a tie, in whatever order the shell lists the files.
  if (!is_first && std::pair(space.peak_bytes, total.peak_rank) <= std::pair(total.peak_bytes, rank)) return;

  total.peak_rank = rank;
  total.peak_bytes = space.peak_bytes;
  total.peak_time_ns = space.peak_time_ns;
  total.peak_region = profile.regions[space.peak_region].name;
  total.live_at_peak.clear();
  for (const Label& label : profile.labels)
    if (label.space == index && label.count_at_peak > 0) total.live_at_peak.push_back(label);
  sort_largest_first(total.live_at_peak, &Label::bytes_at_peak);
}

void Summariser::add_copies(const Profile& profile) {
  for (const Copy& copy : profile.copies) {
    const std::string& from = profile.spaces[copy.from_space].name;
    const std::string& to = profile.spaces[copy.to_space].name;
    // The first release missed the fills that are given an execution space.
    const bool fill = copy.fill || (!profile.end && from == "Host" && names_scalar(copy.from_label));
    CopyTotal& total = copies_[{from, copy.from_label, to, copy.to_label, fill}];
    if (total.direction.empty())
      total = {fill ? "fill" : direction_of(from, to), from, copy.from_label, to, copy.to_label};
    add_to(total.count, copy.count);
    add_to(total.bytes, copy.bytes);
  }
}

void Summariser::rank_temporaries() {
  std::vector<LabelTotal>& list = summary_.temporaries;
  for (auto& [key, total] : temporaries_) list.push_back(std::move(total));
  merge_numbered(list);
  for (const auto& key : reused_direct_) list.push_back(direct_[key]);
  const bool is_timed = has_measured_time(summary_);
  sort_largest_first(list, [&](const LabelTotal& total) {
    return std::tuple(total.recurs, is_timed ? total.time_ns : 0, cost_of(total.count, total.bytes));
  });
}

Summary Summariser::finish() {
  summary_.notes = notes_.sentences();
  for (auto& [name, space] : spaces_) {
    if (space.ranks < summary_.ranks) space.min_peak_bytes = 0;
    space.mean_peak_bytes /= static_cast<double>(summary_.ranks);
    std::ranges::sort(space.rank_peaks, {},
                      [](const RankPeak& peak) { return std::pair(~peak.bytes, peak.rank); });
  }
  summary_.spaces = largest_first(spaces_, &SpaceTotal::peak_bytes);
  rank_temporaries();
  summary_.direct = largest_first(direct_, &LabelTotal::time_ns);
  summary_.labels = largest_first(labels_, &LabelTotal::bytes);
  summary_.regions = regions_.finish();
  std::map<std::string, CopyTotal> directions;
  for (const auto& [key, copy] : copies_) {
    CopyTotal& total = directions[copy.direction];
    total.direction = copy.direction;
    add_to(total.count, copy.count);
    add_to(total.bytes, copy.bytes);
  }
  summary_.directions = largest_first(directions, &CopyTotal::bytes);
  summary_.copies = largest_first(copies_, &CopyTotal::bytes);
  summary_.fences = largest_first(fences_, &Fence::count);
  summary_.team_scratch = largest_first(team_scratch_, &TeamScratchPeak::peak_bytes);
  summary_.operations = operations_.finish();
  summary_.gain = estimate_gain(summary_);
  return std::move(summary_);
}

}  // namespace stiva::profiler
