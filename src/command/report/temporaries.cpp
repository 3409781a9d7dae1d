// SPDX-License-Identifier: Apache-2.0
#include "command/report/temporaries.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "profiler/format/family.hpp"

namespace stiva::profiler {
namespace {

/// Kokkos regrows these by itself, and a program cannot pool them.
bool is_back_end_memory(std::string_view label) {
  return has_kokkos_prefix(label) &&
         (label.starts_with("Kokkos::Internal") || label.ends_with("scratch_mem") ||
          label.ends_with("ScratchMemory") || label.ends_with("thread_scratch"));
}

bool has_one_size(const Tally& tally) { return tally.bytes == tally.count * tally.largest_bytes; }

/// Whether it is allocated again after a free. A lasting View is often made empty and then resized, so one
/// repeat at another size does not count.
bool comes_back(const Tally& tally) {
  return tally.freed_count > 0 && tally.repeats > (has_one_size(tally) ? 0 : 1);
}

/// When something was done, and how often.
struct Period {
  Count count = 0;
  Nanoseconds first_ns = std::numeric_limits<Nanoseconds>::max();
  Nanoseconds last_ns = 0;

  void add(const Tally& tally) {
    if (!tally.timing) return;
    add_to(count, tally.count);
    first_ns = std::min(first_ns, tally.timing->first_ns);
    last_ns = std::max(last_ns, tally.timing->last_ns);
  }
};

Family family_of_temporary(const Temporary& temporary) {
  return family_of(*temporary.label, temporary.sites.empty() ? 0 : temporary.sites.front().stack);
}

MainLoop find_main_loop(const Profile& profile, const std::map<Family, Period>& of_temporaries) {
  std::vector<Period> periods;
  periods.reserve(of_temporaries.size());
  for (const auto& [family, period] : of_temporaries) periods.push_back(period);
  for (const Label& label : profile.labels)
    if (is_loan(label.kind) && comes_back(label)) periods.emplace_back().add(label);
  if (profile.operations) {
    for (const Operation& operation : *profile.operations)
      periods.push_back({operation.times.count, operation.first_ns, operation.last_ns});
  }
  // Twice may be once at start-up and once at the end.
  std::erase_if(periods, [](const Period& period) { return period.count < 3; });
  if (periods.empty()) return {};
  const Period longest =
      std::ranges::max(periods, {}, [](const Period& period) { return period.last_ns - period.first_ns; });
  return {longest.first_ns, longest.last_ns};
}

/// What a stack would add to the live allocations, at most.
Bytes padding_of(const Tally& tally, std::string_view space) {
  const Bytes size = has_one_size(tally) ? tally.largest_bytes : 1;
  return tally.peak_count * (size_on_stack(space, size) - size);
}

}  // namespace

Temporaries find_temporaries(const Profile& profile) {
  Temporaries found;
  for (const Label& label : profile.labels) {
    if (label.kind != Kind::Allocation || is_back_end_memory(label.label)) continue;
    const bool has_tallies = !label.sites.empty() && label.sites.front().timing;
    if (!has_tallies && comes_back(label)) found.list.push_back({&label, &label, label.sites, true});
    for (const Site& site : label.sites)
      if (comes_back(site)) found.list.push_back({&label, &site, {&site, 1}, true});
  }
  std::map<Family, Period> periods;
  for (const Temporary& temporary : found.list) periods[family_of_temporary(temporary)].add(*temporary.tally);
  found.loop = find_main_loop(profile, periods);
  for (Temporary& temporary : found.list) {
    const Period& period = periods[family_of_temporary(temporary)];
    temporary.recurs = period.count == 0 || found.loop.overlaps(period.first_ns, period.last_ns);
  }
  return found;
}

double cost_of(Count count, Bytes bytes) {
  constexpr double fixed_cost_in_bytes = 64 * 1024;
  return static_cast<double>(bytes) + static_cast<double>(count) * fixed_cost_in_bytes;
}

Bytes estimate_pooled_scratch(const Profile& profile, Index space, const Temporaries& temporaries) {
  const Space& figures = profile.spaces[space];
  std::vector<Bytes> most(profile.labels.size());  // that each label could have on the stack
  Bytes largest = 0, padding = 0;
  const auto add = [&](const Label& label, const Tally& tally) {
    if (label.space != space) return;
    Bytes& of_label = most[&label - profile.labels.data()];
    add_to(of_label, tally.peak_bytes);
    of_label = std::min(of_label, label.peak_bytes);
    add_to(padding, padding_of(tally, figures.name));
    largest = std::max(largest, tally.peak_bytes);
  };
  for (const Label& label : profile.labels)
    if (label.kind == Kind::Scratch) add(label, label);
  for (const Temporary& temporary : temporaries.list)
    if (temporary.recurs && !is_inside_kokkos(temporary.label->label))
      add(*temporary.label, *temporary.tally);

  Bytes all_at_once = 0;
  for (const Bytes bytes : most) add_to(all_at_once, bytes);
  std::vector<Bytes> levels = figures.timeline.bytes;
  for (const Series& series : figures.timeline.series)
    for (std::size_t i = 0; i < levels.size(); ++i)
      levels[i] -= std::min(levels[i], series.bytes[i] - std::min(series.bytes[i], most[series.label]));
  for (const Bytes level : levels) largest = std::max(largest, std::min(level, all_at_once));
  return std::max(largest + padding, figures.peak_scratch_bytes);
}

}  // namespace stiva::profiler
