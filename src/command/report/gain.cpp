// SPDX-License-Identifier: Apache-2.0
#include "command/report/gain.hpp"

#include <algorithm>
#include <vector>

#include "command/report/summary.hpp"
#include "command/report/temporaries.hpp"
#include "command/report/words.hpp"
#include "profiler/format/sort.hpp"

namespace stiva::profiler {
namespace {

/// Editing is the first step when this few labels have this much of the saving.
constexpr std::size_t few_labels = 3;
constexpr double most_of_saving = 0.8;

/// A temporary with less of the saving is not named for an edit.
constexpr double least_part_of_saving = 0.01;

/// About what Kokkos takes to make and free a small host View, of which autopool sees nothing.
constexpr double small_view_ns = 500;
constexpr Count least_untimed_views = 10000;

bool is_own(const LabelTotal& total) {
  const auto sites = total.sorted_sites();
  const std::string callee = sites.empty() ? "" : sites.front()->origin.callee;
  const bool is_in_kernels = callee.starts_with("Kokkos") && !callee.starts_with("Kokkos::");
  return !total.is_direct && !is_inside_kokkos(total.label) && !is_in_kernels;
}

void add_to_phase(Phase& phase, const LabelTotal& total) {
  add_to(phase.allocations, total.count);
  add_to(phase.bytes, total.bytes);
  add_to(phase.time_ns, total.time_ns);
  add_to(phase.saving_ns, total.saving_ns);
}

void split_phases(const Summary& summary, Gain& gain) {
  for (const auto* list : {&summary.labels, &summary.direct})
    for (const LabelTotal& total : *list)
      if (!is_loan(total.kind)) add_to_phase(gain.once, total);
  gain.saving_ns = std::min(gain.once.saving_ns, summary.time_ns);
  for (const LabelTotal& total : summary.temporaries)
    if (total.recurs) add_to_phase(gain.recurring, total);
  for (const auto part : {&Phase::allocations, &Phase::bytes, &Phase::time_ns, &Phase::saving_ns})
    gain.once.*part -= std::min(gain.once.*part, gain.recurring.*part);
}

/// An edit removes a temporary's fences too, which caching must keep. On a GPU each free is one, unreported.
Nanoseconds saved_by_edit(const LabelTotal& total) {
  const double frees = is_host_space(total.space) ? 0 : static_cast<double>(total.count);
  Nanoseconds saving = total.saving_ns;
  add_to(saving,
         std::max(total.fence_ns, static_cast<Nanoseconds>(std::min(frees * idle_after_fence_ns, 0x1p63))));
  return saving;
}

/// Of the program's `own` temporaries, those that are worth an edit: none unless together they matter.
std::vector<std::size_t> worth_editing(const Summary& summary, const Gain& gain,
                                       std::vector<std::size_t> own) {
  Nanoseconds saving = 0;
  for (const std::size_t i : own) add_to(saving, saved_by_edit(summary.temporaries[i]));
  const bool is_large = share_of(saving, summary.time_ns) >= least_useful_share;
  std::erase_if(own, [&](std::size_t i) {
    const LabelTotal& total = summary.temporaries[i];
    if (!gain.is_measured) return !total.recurs;
    if (total.timed_count == 0) return !total.recurs || gain.untimed_allocations == 0;
    return !is_large || share_of(saved_by_edit(total), saving) < least_part_of_saving;
  });
  return own;
}

/// The indices of the temporaries that the program makes itself, those that would save most first.
std::vector<std::size_t> own_temporaries(const Summary& summary, const Gain& gain) {
  std::vector<std::size_t> own;
  for (std::size_t i = 0; i < summary.temporaries.size(); ++i)
    if (is_own(summary.temporaries[i])) own.push_back(i);
  // The slowest label may be one that grows, and that no pool could serve.
  if (gain.is_measured)
    sort_largest_first(own, [&](std::size_t i) {
      return std::pair(summary.temporaries[i].recurs, saved_by_edit(summary.temporaries[i]));
    });
  return own;
}

/// 0 unless there are enough of them to matter.
Count count_untimed(const Summary& summary, const std::vector<std::size_t>& own) {
  Count views = 0;
  for (const std::size_t i : own) {
    const LabelTotal& total = summary.temporaries[i];
    add_to(views, total.count - std::min(total.count, total.timed_count));
  }
  const bool matters = share_of(views, summary.time_ns) * small_view_ns >= least_useful_share;
  return views >= least_untimed_views && matters ? views : 0;
}

/// A lock cannot stand inside a wrapper, so one edit for several callers is a pooled View.
void choose_first_edit(const Summary& summary, Gain& gain) {
  if (gain.temporaries_to_edit.empty()) return;
  const LabelTotal& first = summary.temporaries[gain.temporaries_to_edit.front()];
  for (const std::size_t i : gain.temporaries_to_edit)
    if (first.shares_wrapper_with(summary.temporaries[i])) ++gain.wrapper_callers;
  gain.first_edit = first.is_nested && gain.wrapper_callers <= 1 ? Step::Lock : Step::PooledView;
}

Step choose_first_step(const Summary& summary, const Gain& gain) {
  const std::vector<std::size_t>& to_edit = gain.temporaries_to_edit;
  Nanoseconds of_few = 0, of_managed = 0;
  for (std::size_t i = 0; i < std::min(to_edit.size(), few_labels); ++i)
    add_to(of_few, summary.temporaries[to_edit[i]].saving_ns);
  for (const LabelTotal& total : summary.temporaries)
    if (is_managed_space(total.space)) add_to(of_managed, total.saving_ns);
  const bool autopool_helps =
      gain.share >= least_useful_share && !summary.has_autopool && of_managed < gain.saving_ns / 2;
  if (autopool_helps && share_of(of_few, gain.saving_ns) < most_of_saving) return Step::Autopool;
  return gain.first_edit;
}

}  // namespace

bool has_measured_time(const Summary& summary) {
  return summary.is_watched && !summary.misses_allocations &&
         std::ranges::all_of(summary.temporaries, [&](const LabelTotal& total) {
           return total.space == "Host" ? summary.sees_host : summary.timed_spaces.contains(total.space);
         });
}

Gain estimate_gain(const Summary& summary) {
  Gain gain;
  gain.is_measured = has_measured_time(summary);
  split_phases(summary, gain);
  gain.share = gain.is_measured ? share_of(gain.saving_ns, summary.time_ns) : 0;
  if (gain.is_measured && summary.operations.saving_ns && !summary.has_drop_in)
    gain.drop_in_saving_ns = std::min(gain.saving_ns + *summary.operations.saving_ns, summary.time_ns);
  const std::vector<std::size_t> own = own_temporaries(summary, gain);
  if (gain.is_measured) gain.untimed_allocations = count_untimed(summary, own);
  gain.temporaries_to_edit = worth_editing(summary, gain, own);
  choose_first_edit(summary, gain);
  gain.first_step = choose_first_step(summary, gain);
  return gain;
}

}  // namespace stiva::profiler
