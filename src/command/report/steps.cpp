// SPDX-License-Identifier: Apache-2.0
// The report's opening: Stiva's three steps, each with what it would save and what to write.
#include <algorithm>

#include "command/report/cells.hpp"

namespace stiva::profiler {
namespace {

std::string amount(const Summary& summary, Nanoseconds saving) {
  return fmt::format("{} of this run ({}{})", format_share(share_of(saving, summary.time_ns)),
                     format_time(saving / summary.ranks), summary.ranks > 1 ? " per rank" : "");
}

std::string why_not_measured(const Summary& summary) {
  if (summary.misses_allocations) return "The profiler missed allocations.";
  return std::string("The time in allocating was not measured: ") +
         (summary.is_watched
              ? "these temporaries come from a back end, or an operator new, that autopool does not see."
              : "the profile is of an earlier release, or was not made by `stiva run`.");
}

void explain_caching(const Summary& summary, std::vector<std::string>& paragraphs) {
  const Gain& gain = summary.gain;
  const auto any = [&](auto predicate) { return std::ranges::any_of(summary.temporaries, predicate); };
  const Nanoseconds steady =
      summary.duration_ns - std::min(summary.duration_ns, summary.steady_from_ns.value_or(0));
  const double steady_share = std::min(share_of(gain.recurring.saving_ns / summary.ranks, steady), 1.0);
  if (steady_share > std::max(1.2 * gain.share, least_useful_share))
    paragraphs.push_back("Once start-up is over, that is " + format_share(steady_share) + '.');
  else if (gain.share < least_useful_share)
    paragraphs.emplace_back(gain.untimed_allocations > 0 ? "There is little to gain from large allocations."
                                                         : "There is little to gain from allocations.");
  if (gain.first_step == Step::Autopool)
    paragraphs.emplace_back("Start here: a few edits would reach only a part of these allocations.");
  if (gain.untimed_allocations > 0)
    paragraphs.push_back(fmt::format("{} host Views were too small to be timed; that many may matter.",
                                     gain.untimed_allocations));
  if (!summary.sees_fresh_pages &&
      any([](const LabelTotal& total) { return total.space == "Host" && total.saving_ns > 0; }))
    paragraphs.emplace_back(
        "The page faults of host temporaries come on top: the system of this run does not tell which pages "
        "are fresh.");
  if (any([](const LabelTotal& total) {
        return total.is_direct && total.label.ends_with("Async") && total.saving_ns > 0;
      }))
    paragraphs.emplace_back(
        "Stream-ordered allocations may save up to twice their time: the driver releases their memory inside "
        "the next fence, where it is not timed.");
  if (any([](const LabelTotal& total) { return is_managed_space(total.space); }))
    paragraphs.emplace_back("Autopool does not cache managed memory: that part of the saving needs step 3.");
}

Section autopool_step(const Summary& summary) {
  Section section{"Step 1, autopool: "};
  if (summary.has_autopool) return {section.title + "already on"};
  section.code = {"stiva autopool -- PROGRAM ARGS"};
  if (summary.gain.is_measured) {
    section.title += "saves about " + amount(summary, summary.gain.saving_ns);
    explain_caching(summary, section.paragraphs);
  } else {
    section.title += "the gain cannot be estimated";
    section.paragraphs = {why_not_measured(summary)};
  }
  return section;
}

Nanoseconds time_in_operations(const Summary& summary) {
  Nanoseconds time = 0;
  for (const OperationTotal& total : summary.operations.rows) add_to(time, total.time_ns);
  return std::min(time, summary.time_ns);
}

Section drop_in_step(const Summary& summary) {
  Section section{"Step 2, the drop-in: "};
  if (summary.has_drop_in) return {section.title + "already on"};
  section.code = {"cmake -DCMAKE_PROJECT_INCLUDE=/path/to/stiva/scripts/cmake/DropIn.cmake ..."};
  const std::string calls =
      "Reductions, scans and copies took " + amount(summary, time_in_operations(summary));
  if (const std::optional<Nanoseconds> saving = summary.gain.drop_in_saving_ns) {
    section.title += "saves about " + amount(summary, *saving) + ", step 1 included";
    section.paragraphs = {calls + ", with their waits for earlier kernels."};
    return section;
  }
  section.title += "the gain cannot be estimated";
  if (!summary.operations.are_all_seen)
    section.paragraphs = {
        "The profile lacks reductions, scans or copies: it is of an earlier release, or the program has "
        "replaced Kokkos Tools' callbacks."};
  else if (!summary.gain.is_measured || summary.operations.has_gpu)
    section.paragraphs = {calls +
                          ", with their waits for earlier kernels. Beyond step 1, it saves less than that."};
  else
    section.paragraphs = {calls + ". None ran on CUDA or HIP, so expect the gain of step 1 and little more."};
  return section;
}

}  // namespace

std::vector<Section> describe_steps(const Summary& summary) {
  return {autopool_step(summary), drop_in_step(summary), describe_edits(summary)};
}

}  // namespace stiva::profiler
