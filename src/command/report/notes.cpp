// SPDX-License-Identifier: Apache-2.0
#include "command/report/notes.hpp"

#include <algorithm>
#include <cstring>

#include "command/report/words.hpp"
#include "profiler/format/fence_names.hpp"

namespace stiva::profiler {
namespace {

constexpr std::size_t deepest_recorded_region = 128;
constexpr std::size_t max_ends_shown = 8;

std::string describe_signal(Count signal) {
  return fmt::format("signal {} ({})", signal, strsignal(static_cast<int>(std::min<Count>(signal, 1000))));
}

/// The calls that are open at the end, by name. The first release did not record them, but a chain of regions
/// as deep as the plug-in goes tells the same.
std::map<std::string, Count> open_calls_of(const Profile& profile) {
  std::map<std::string, Count> open;
  for (const Region& region : profile.regions)
    if (region.open_calls > 0) add_to(open[region.name], region.open_calls);
  const std::vector<std::size_t> depths = depths_of(profile.regions);
  const auto deepest = std::ranges::max_element(depths);
  if (!profile.end && *deepest >= deepest_recorded_region)
    for (Index region = deepest - depths.begin(); region != 0; region = profile.regions[region].parent)
      ++open[profile.regions[region].name];
  return open;
}

}  // namespace

std::string describe_end(const End& end) {
  switch (end.how) {
    case Ending::Running:
      return "was still running at this checkpoint: it has not ended yet, or was killed, as by SIGKILL";
    case Ending::Signal:
      return "was ended by " + describe_signal(end.signal);
    case Ending::Exception:
      return "was ended by an uncaught exception" +
             (end.message.empty() ? "" : ": " + detail::quote(end.message));
    default:
      return end.signal == 0 ? "" : "got " + describe_signal(end.signal) + ", and then ended by itself";
  }
}

std::optional<std::string> describe_open_region(const Profile& profile) {
  const std::map<std::string, Count> open = open_calls_of(profile);
  const auto most = std::ranges::max_element(open, {}, [](const auto& entry) { return entry.second; });
  // A run that is cut short leaves its regions open, though not inside themselves time after time.
  if (most == open.end() || (!profile.process.finalized && most->second < 8)) return std::nullopt;
  // A pop has no name, so one that is missing further in leaves the outer region open.
  const auto inner = std::ranges::find_if(profile.regions, [&](const Region& region) {
    return region.parent != 0 && region.name != most->first &&
           profile.regions[region.parent].name == most->first;
  });
  return fmt::format(
      "Region {} was left open{}: a popRegion is missing in it{}.", mention(most->first),
      most->second == 1 ? "" : fmt::format(" at least {} times", most->second),
      inner == profile.regions.end() ? "" : ", or in a region inside it such as " + mention(inner->name));
}

bool misses_allocations(const Profile& profile) {
  Count initialised = 0, reported = 0;
  for (const Fence& fence : profile.fences)
    if (is_view_initialization(fence.name)) add_to(initialised, fence.count);
  for (const Label& label : profile.labels) add_to(reported, label.count);
  return initialised > reported;
}

void Notes::add(const Profile& profile, Count rank) {
  misses_allocations_ = misses_allocations_ || misses_allocations(profile);
  ++profiles_;
  launches_.emplace(profile.process.program, profile.process.ranks.value_or(0));
  ranks_.insert(rank);
  expected_ranks_ = std::max(expected_ranks_, profile.process.ranks.value_or(0));
  unfinalized_ += profile.is_finished() && !profile.process.finalized ? 1 : 0;
  add_to(overflow_.labels, profile.overflow.labels);
  add_to(overflow_.regions, profile.overflow.regions);
  if (const std::string end = profile.end ? describe_end(*profile.end) : ""; !end.empty())
    ends_[end].insert(rank);
  if (!open_region_) open_region_ = describe_open_region(profile);
}

std::vector<std::string> Notes::sentences() const {
  std::vector<std::string> notes;
  for (const auto& [end, ranks] : ends_) {
    if (notes.size() == max_ends_shown) break;
    const std::string others = ranks.size() > 1 ? " and " + counted(ranks.size() - 1, "other") : "";
    notes.push_back(fmt::format(
        "{} {}. The figures go up to that moment.",
        profiles_ == 1 ? "The program" : fmt::format("On rank {}{}, the program", *ranks.begin(), others),
        end));
  }
  if (misses_allocations_) notes.emplace_back(missing_allocations_note);
  if (launches_.size() > 1 || ranks_.size() < profiles_)
    notes.emplace_back(
        "These files are not the ranks of one run: a rank occurs twice, or their programs or numbers of "
        "ranks differ.");
  if (ranks_.size() < expected_ranks_)
    notes.push_back(
        fmt::format("The run had {} ranks; this covers {} of them.", expected_ranks_, ranks_.size()));
  if (unfinalized_ > 0)
    notes.push_back(fmt::format("The program ended without Kokkos::finalize in {} of {} profiles.",
                                unfinalized_, profiles_));
  if (open_region_) notes.push_back(*open_region_);
  if (overflow_.labels > 0)
    notes.push_back(
        fmt::format("The run had more labels than a profile lists; {} allocations and loans count under "
                    "\"(other labels)\".",
                    overflow_.labels));
  if (overflow_.regions > 0)
    notes.push_back(fmt::format("{}; {} calls count as the region around them.",
                                open_region_ ? "Its regions went deeper or wider than a profile lists"
                                             : "The run had more regions than a profile lists",
                                overflow_.regions));
  return notes;
}

}  // namespace stiva::profiler
