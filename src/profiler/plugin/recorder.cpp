// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/recorder.hpp"

#include <algorithm>
#include <initializer_list>

namespace stiva::profiler {
namespace {

constexpr std::string_view other_labels = "(other labels)";

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != text.npos; });
}

}  // namespace

void Recorder::take(ThreadState& thread, Kind kind, const Memory& memory, Bytes bytes) {
  const Nanoseconds time = now();
  const Index space = find_space(memory.space);
  const Index index = find_label(space, kind, shortened(memory.label));
  SpaceState& state = spaces_[space];
  const Live live{index, bytes, time};
  const auto [entry, is_new] =
      (is_loan(kind) ? state.loans : state.allocations).try_emplace(memory.address, live);
  if (!is_new) {  // its free came while the tools were paused
    end_life(entry->second, time);
    entry->second = live;
  }

  Label& label = profile_.labels[index];
  ++label.count;
  add_to(label.bytes, bytes);
  label.largest_bytes = std::max(label.largest_bytes, bytes);
  if (label.freed_count > 0) ++label.repeats;
  const Index region = regions_.current(thread.regions);
  count_in_region(region, label, bytes);
  if (!is_loan(kind)) claim_fences(thread, index);

  Space& figures = profile_.spaces[space];
  if (change_level(index, bytes, true, time)) {
    figures.peak_time_ns = time;
    figures.peak_region = region;
  }
  label.peak_count = std::max(label.peak_count, labels_[index].level.count);
  label.peak_bytes = std::max(label.peak_bytes, labels_[index].level.bytes);
  figures.peak_held_bytes = std::max(figures.peak_held_bytes, state.history.held());
  figures.peak_scratch_bytes = std::max(figures.peak_scratch_bytes, state.scratch);
  regions_.note_levels(space, state.history.in_use(), state.history.held());
}

void Recorder::release(ThreadState& thread, bool was_loan, const Memory& memory) {
  const Index space = find_space(memory.space);
  auto& live = was_loan ? spaces_[space].loans : spaces_[space].allocations;
  const auto found = live.find(memory.address);
  if (!was_loan)
    claim_fences(thread, found == live.end() ? std::nullopt : std::optional(found->second.label));
  if (found == live.end()) {
    ++profile_.spaces[space].unmatched_frees;
    return;
  }
  end_life(found->second, now());
  live.erase(found);
}

void Recorder::end_life(const Live& live, Nanoseconds time) {
  Label& label = profile_.labels[live.label];
  ++label.freed_count;
  add_to(label.freed_bytes, live.bytes);
  add_to(label.lifetime_ns, time - live.since);
  label.longest_lifetime_ns = std::max(label.longest_lifetime_ns, time - live.since);
  change_level(live.label, live.bytes, false, time);
}

/// A block is held but not in use, and a loan in use but not held: so neither total has both.
bool Recorder::change_level(Index index, Bytes bytes, bool is_taken, Nanoseconds time) {
  const auto changed = [&](std::uint64_t total, std::uint64_t by) {
    return is_taken ? total + by : total - by;
  };
  const Label& label = profile_.labels[index];
  SpaceState& space = spaces_[label.space];
  Level& level = labels_[index].level;
  level = {changed(level.count, 1), changed(level.bytes, bytes)};
  if (label.kind == Kind::Scratch)
    space.scratch = changed(space.scratch, size_on_stack(profile_.spaces[label.space].name, bytes));
  const Bytes held = changed(space.history.held(), is_loan(label.kind) ? 0 : bytes);
  if (label.kind == Kind::Block) {
    space.history.change_held(held, time);
    return false;
  }
  if (!first_use_) first_use_ = time;
  profile_.process.active_ns = time - *first_use_;
  return space.history.change(labels_[index].slot, level, held, time);
}

void Recorder::count_in_region(Index region, Label& label, Bytes bytes) {
  RegionMemory& memory = regions_.memory(region, label.space);
  if (is_loan(label.kind)) {
    ++memory.loans;
  } else {
    ++memory.allocations;
    add_to(memory.bytes, bytes);
  }
  const auto place = std::ranges::find(label.places, region, &Place::region);
  if (place != label.places.end())
    ++place->count;
  else if (label.places.size() < max_places)
    label.places.push_back({region, 1});
}

void Recorder::copy(ThreadState& thread, const Memory& to, const Memory& from, Bytes bytes) {
  thread.last_label.reset();
  const Index from_space = find_space(from.space);
  const Index to_space = find_space(to.space);
  // Kokkos reports deep_copy(view, value) as a copy of the View's whole size from a host "Scalar".
  const bool fill = from.label == "Scalar";
  const std::uint64_t scope = (from_space * max_spaces + to_space) * 2 + (fill ? 1 : 0);
  std::string_view from_label = label_of(from_space, from);
  std::string_view to_label = label_of(to_space, to);
  std::optional<Index> index =
      copy_names_.find_or_add(scope, copy_key_.assign(from_label).append(1, '\0').append(to_label));
  if (!index) {
    ++profile_.overflow.copies;
    from_label = to_label = other_labels;
    index = copy_names_.find_or_force(scope, other_labels);
  }
  if (*index == profile_.copies.size())
    profile_.copies.push_back(
        {from_space, std::string(from_label), to_space, std::string(to_label), fill, 0, 0});
  ++profile_.copies[*index].count;
  add_to(profile_.copies[*index].bytes, bytes);
}

/// A loan is an unmanaged View, for which Kokkos has no label.
std::string_view Recorder::label_of(Index space, const Memory& memory) const {
  const auto loan = spaces_[space].loans.find(memory.address);
  if (loan == spaces_[space].loans.end()) return shortened(memory.label);
  return profile_.labels[loan->second.label].label;
}

void Recorder::push_region(ThreadState& thread, std::string_view name) {
  regions_.push(thread.regions, shortened(name), now());
  for (Index space = 0; space < spaces_.size(); ++space) {
    const History& history = spaces_[space].history;
    regions_.note_levels(regions_.current(thread.regions), space, history.in_use(), history.held());
  }
}

/// Kokkos' fences say in their names what they are for. "HostSpace fence" precedes a memset, of a new View or
/// in a copy.
Recorder::Cause Recorder::cause_of(std::string_view fence) {
  if (has_any(fence,
              {"View::initialization", "HostSpace fence", "copying header from", "Post UVM", "async free"}))
    return Cause::Previous;
  if (has_any(fence, {"before free", "before deallocate", "Pre UVM", "async malloc"})) return Cause::Next;
  return Cause::None;
}

/// The handle carries the fence's index and the low bits of its start, so fences may nest or overlap.
std::uint64_t Recorder::begin_fence(ThreadState& thread, std::string_view name) {
  static_assert(max_fences < 1 << fence_index_bits);
  name = shortened(name);
  std::optional<Index> index = fence_names_.find_or_add(0, name);
  if (!index) {
    ++profile_.overflow.fences;
    name = other_labels;
    index = fence_names_.find_or_force(0, name);
  }
  if (*index == profile_.fences.size()) {
    profile_.fences.push_back({std::string(name), 0, 0});
    fence_causes_.push_back(cause_of(name));
  }
  ++profile_.fences[*index].count;
  ++regions_[regions_.current(thread.regions)].fences;
  return now() << fence_index_bits | *index;
}

void Recorder::end_fence(ThreadState& thread, std::uint64_t handle) {
  const Index index = handle % (1 << fence_index_bits);
  if (index >= profile_.fences.size()) return;
  const Nanoseconds duration = ((now() << fence_index_bits) - (handle - index)) >> fence_index_bits;
  profile_.fences[index].time_ns += duration;
  if (fence_causes_[index] == Cause::None) return;
  ++thread.early_fences;
  thread.early_fence_ns += duration;
  if (fence_causes_[index] == Cause::Previous) claim_fences(thread, thread.last_label);
}

void Recorder::claim_fences(ThreadState& thread, std::optional<Index> label) {
  if (label) {
    profile_.labels[*label].fences += thread.early_fences;
    profile_.labels[*label].fence_ns += thread.early_fence_ns;
  }
  thread.early_fences = 0;
  thread.early_fence_ns = 0;
  thread.last_label = label;
}

Index Recorder::find_space(std::string_view name) {
  const auto found = std::ranges::find(profile_.spaces, name, &Space::name);
  if (found != profile_.spaces.end()) return found - profile_.spaces.begin();
  if (spaces_.size() < max_spaces) {
    profile_.spaces.emplace_back().name = spaces_.size() + 1 < max_spaces ? name : "(other spaces)";
    spaces_.emplace_back();
  }
  return spaces_.size() - 1;
}

Index Recorder::find_label(Index space, Kind kind, std::string_view name) {
  const std::uint64_t scope = space * std::size(kind_names) + static_cast<std::uint64_t>(kind);
  std::optional<Index> index = label_names_.find_or_add(scope, name);
  if (!index) {
    ++profile_.overflow.labels;
    name = other_labels;
    index = label_names_.find_or_force(scope, name);
  }
  if (*index == labels_.size()) {
    Label& label = profile_.labels.emplace_back();
    label.label = name;
    label.space = space;
    label.kind = kind;
    labels_.push_back({{}, spaces_[space].history.add_label(*index)});
  }
  return *index;
}

Profile Recorder::finish() {
  profile_.process.duration_ns = now();
  for (Index index = 0; index < labels_.size(); ++index) {
    Label& label = profile_.labels[index];
    const Level level = spaces_[label.space].history.at_peak(labels_[index].slot);
    label.count_at_peak = level.count;
    label.bytes_at_peak = level.bytes;
  }
  for (Index space = 0; space < spaces_.size(); ++space) {
    profile_.spaces[space].peak_bytes = spaces_[space].history.peak();
    profile_.spaces[space].timeline = spaces_[space].history.finish();
  }
  regions_.finish(profile_);
  return std::move(profile_);
}

}  // namespace stiva::profiler
