// SPDX-License-Identifier: Apache-2.0
// The report's third step: the edits to the program that this run's data supports, and where to make them.
#include <algorithm>
#include <functional>
#include <span>

#include "command/report/cells.hpp"
#include "profiler/format/fence_names.hpp"

namespace stiva::profiler {
namespace {

constexpr std::size_t most_places_named = 8;

/// A string literal of C++ with these bytes.
std::string literal_for(std::string_view label) {
  std::string literal = "\"";
  for (const unsigned char letter : label) {
    const bool is_trigraph = letter == '?' && literal.back() == '?';
    if (letter < ' ' || letter > '~')
      literal += fmt::format("\\{:03o}", letter);
    else
      literal += fmt::format("{}{:c}", letter == '"' || letter == '\\' || is_trigraph ? "\\" : "",
                             static_cast<char>(letter));
  }
  return literal + '"';
}

/// One line for each place to edit, under a sentence that says how.
void add_places(Section& section, std::string advice, const std::vector<std::string>& places) {
  section.remarks.push_back(std::move(advice));
  for (std::size_t i = 0; i < std::min(places.size(), most_places_named); ++i)
    section.remarks.push_back("    " + places[i]);
  if (places.size() > most_places_named)
    section.remarks.push_back(fmt::format("    ... and {} more", places.size() - most_places_named));
}

std::string name_and_place(const LabelTotal& total) {
  std::string text = total.label.empty() ? "the Views with no label" : mention(total.label);
  if (const auto sites = total.sorted_sites(); !sites.empty()) {
    const Origin& origin = sites.front()->origin;
    text += ", at " + origin.where();
    if (origin.frames.size() > 1) text += ", called from " + describe_frame(origin.frames[1], false);
  }
  return text;
}

void show_lock(const LabelTotal& total, Section& section) {
  section.paragraphs.push_back("A lock lends memory with no allocation and no fence. Start with " +
                               name_and_place(total) + ':');
  section.code = {"#include <stiva/scratch.hpp>",
                  "stiva::ScratchLock scratch(exec);  // in a scope that holds every use",
                  fmt::format("auto view = scratch.template {}<ViewType>({}, extents...);",
                              total.is_initialized ? "zeros" : "view", literal_for(total.label))};
  if (total.is_initialized)
    section.remarks = {"If the code does not count on zeros, scratch.view saves the zeroing too."};
}

void show_pooled_view(const LabelTotal& total, const std::string& place, Section& section) {
  section.paragraphs.push_back("These Views from the pool live as long as Kokkos' own. Start with " + place +
                               ':');
  const std::string label = literal_for(total.label);
  const std::string properties =
      total.is_initialized ? label : "Kokkos::view_alloc(Kokkos::WithoutInitializing, " + label + ')';
  section.code = {
      "#include <stiva/pooled_view.hpp>",
      "auto view = stiva::pooled_view<ViewType>(" + properties + ", extents...);",
      "ViewType unfenced = stiva::make_buffer<ViewType>(exec, " + label + ", extents...).owning_view();"};
  section.remarks = {
      "The first zeroes and waits as the View's constructor does, so it saves no more than step 1. The "
      "second is not zeroed, and ends with no fence: use it if all its work runs on exec."};
}

void advise_on_temporaries(const Summary& summary, Section& section) {
  const std::vector<std::size_t>& indices = summary.gain.temporaries_to_edit;
  if (indices.empty()) return;
  const LabelTotal& first = summary.temporaries[indices.front()];
  if (summary.gain.first_edit == Step::Lock)
    show_lock(first, section);
  else if (const std::size_t callers = summary.gain.wrapper_callers; callers > 1)
    show_pooled_view(
        first, fmt::format("{}, where one edit reaches the Views of {} callers", first.wrapper(), callers),
        section);
  else
    show_pooled_view(first, name_and_place(first), section);

  std::vector<std::string> others;
  for (const std::size_t index : std::span(indices).subspan(1)) {
    const LabelTotal& total = summary.temporaries[index];
    if (total.shares_wrapper_with(first)) continue;
    others.push_back(name_and_place(total) + (total.is_nested ? ": a lock" : ": a buffer or a pooled View"));
  }
  if (!others.empty()) add_places(section, "Then go on to these temporaries:", others);
}

/// Names the main loop's lines that `part_of` finds calls in, if together they matter. `advice` takes their
/// share of the run.
template <class Part>
void advise_on_calls(const Summary& summary, Section& section, Part part_of, const char* noun,
                     std::string_view advice) {
  std::vector<std::string> places;
  Nanoseconds time = 0;
  for (const OperationTotal& total : summary.operations.rows) {
    const Calls calls = std::invoke(part_of, total);
    if (calls.count == 0 || !total.recurs) continue;
    add_to(time, calls.time_ns);
    places.push_back(fmt::format("{}{}{}: {} in {}", total.label.empty() ? "no label" : mention(total.label),
                                 total.origin.frames.empty() ? "" : " at ", total.origin.where(),
                                 format_time(calls.time_ns), counted(calls.count, noun)));
  }
  const double share = share_of(time, summary.time_ns);
  if (share >= least_useful_share)
    add_places(section, fmt::format(fmt::runtime(advice), format_share(share)), places);
}

Calls waiting_reductions(const OperationTotal& total) {
  return total.call == Call::Reduce ? Calls{total.waits, total.time_ns} : Calls{};
}

void advise_on_fences(const Summary& summary, Section& section) {
  Count count = 0;
  Nanoseconds time = 0;
  for (const Fence& fence : summary.fences) {
    if (!is_unnamed_fence(fence.name)) continue;
    add_to(count, fence.count);
    add_to(time, fence.time_ns);
  }
  const double idle_share = share_of(count, summary.time_ns) * idle_after_fence_ns;
  if (!summary.operations.has_gpu ||
      std::min(idle_share, share_of(time, summary.time_ns)) < least_useful_share)
    return;
  section.remarks.push_back("Calls of Kokkos::fence() and exec.fence() took " +
                            format_share(share_of(time, summary.time_ns)) +
                            " of the run, with their waits for kernels. One instance runs its kernels in "
                            "order without them: keep those "
                            "that the host, MPI or a timer depends on.");
}

}  // namespace

Section describe_edits(const Summary& summary) {
  Section section{"Step 3, edits: the gain cannot be estimated",
                  {"What an edit saves depends on the kernels around it. Measure it with `stiva report AFTER "
                   "--baseline BEFORE`."}};
  advise_on_temporaries(summary, section);
  advise_on_calls(
      summary, section, &OperationTotal::fenced_copies, "wait",
      "These fills and copies on the device have no execution space instance, so each fences the whole "
      "device. They took {} of the run, not counting earlier kernels. Pass the instance that the kernels run "
      "on, as in "
      "Kokkos::deep_copy(exec, view, 0.0) or stiva::deep_copy(exec, to, from).");
  advise_on_calls(summary, section, &OperationTotal::queued_copies, "call",
                  "Launching these copies on the device took {} of the run. A stiva::CopyBatch runs many in "
                  "one launch, if none writes what another reads or writes.");
  advise_on_fences(summary, section);
  advise_on_calls(summary, section, waiting_reductions, "wait",
                  "These reductions make the host wait in the main loop, for {} of the run. A result that "
                  "only kernels need can stay on "
                  "the device: pass a Kokkos::View<T> in place of the variable.");
  if (section.code.empty() && section.remarks.empty()) return {"Step 3, edits: none stands out"};
  return section;
}

}  // namespace stiva::profiler
