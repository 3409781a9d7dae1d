// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/recorder.hpp"

#include <algorithm>

#include "profiler/format/sort.hpp"

namespace stiva::profiler {
namespace {

constexpr std::string_view other_labels = "(other labels)";

void count_life(Label& label, Count events) {
  add_to(label.lifetime_events, events);
  label.longest_life_events = std::max(label.longest_life_events, events);
}

}  // namespace

void Recorder::add(const Event& event) {
  ++events_;
  ThreadState& thread = find_thread(event.thread);
  switch (event.type) {
    case Event::Type::Take:
      return take(thread, event);
    case Event::Type::Release:
      return release(thread, event);
    case Event::Type::Copy:
      return copy(thread, event.memory, event.source, event.bytes);
    case Event::Type::BeginFence:
      return begin_fence(thread, event);
    case Event::Type::EndFence:
      return end_fence(thread, event);
    case Event::Type::PushRegion:
      return push_region(thread, event);
    case Event::Type::PopRegion:
      if (const std::optional<Span> span = regions_.pop(thread.regions, event.time)) detail_.add_span(*span);
      return;
    case Event::Type::CallAllocate:
      if (event.memory.address == nullptr) return note_failure(thread, event);
      has_fresh_pages_ = has_fresh_pages_ || event.cost.fresh_pages > 0;
      return calls_.allocate(event, stacks_.find(event.stack));
    case Event::Type::CallFree:
      return calls_.free(event);
    case Event::Type::TeamScratch:
      if (profile_.team_scratch.size() == max_labels)
        ++profile_.overflow.labels;
      else
        profile_.team_scratch.push_back({std::string(event.memory.label), event.given, event.bytes});
      return;
  }
}

void Recorder::take(ThreadState& thread, const Event& event) {
  const Memory& memory = event.memory;
  const Kind kind = event.kind;
  const Bytes bytes = event.bytes;
  const Nanoseconds time = event.time;
  const Index space = find_space(memory.space);
  const Index index = find_label(space, kind, memory.label);
  SpaceState& state = spaces_[space];
  const Live live{index, bytes, time, events_};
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
  if (!label.timing) label.timing.emplace().first_ns = time;
  label.timing->last_ns = time;
  if (kind == Kind::Allocation) state.order.insert(state.order.end(), events_);
  if (!is_loan(kind)) calls_.claim(memory.address, index);
  if (const std::optional<Site> seen = stacks_.weigh(index, event.stack)) count_at_site(label, *seen);
  const Index region = regions_.current(thread.regions);
  count_in_region(region, label, bytes);
  if (!is_loan(kind)) claim_fences(thread, index);

  Space& figures = profile_.spaces[space];
  if (change_level(index, bytes, true, time)) {
    figures.peak_time_ns = time;
    figures.peak_region = region;
  }
  label.peak_count = std::max(label.peak_count, labels_[index].live);
  label.peak_bytes = std::max(label.peak_bytes, live_bytes_[index]);
  figures.peak_held_bytes = std::max(figures.peak_held_bytes, state.history.held());
  figures.peak_scratch_bytes = std::max(figures.peak_scratch_bytes, state.scratch);
  regions_.note_levels(space, state.history.in_use(), state.history.held());
}

void Recorder::release(ThreadState& thread, const Event& event) {
  const Memory& memory = event.memory;
  const bool was_loan = is_loan(event.kind);
  const Index space = find_space(memory.space);
  auto& live = was_loan ? spaces_[space].loans : spaces_[space].allocations;
  const auto found = live.find(memory.address);
  if (!was_loan)
    claim_fences(thread, found == live.end() ? std::nullopt : std::optional(found->second.label));
  if (found == live.end()) {
    ++profile_.spaces[space].unmatched_frees;
    return;
  }
  end_life(found->second, event.time);
  live.erase(found);
}

void Recorder::end_life(const Live& live, Nanoseconds time) {
  Label& label = profile_.labels[live.label];
  ++label.freed_count;
  add_to(label.freed_bytes, live.bytes);
  add_to(label.lifetime_ns, time - live.since);
  label.longest_lifetime_ns = std::max(label.longest_lifetime_ns, time - live.since);
  count_life(label, events_ - live.event);
  if (label.kind == Kind::Allocation) {
    std::set<Count>& order = spaces_[label.space].order;
    label.unnested = label.unnested.value_or(0) + (*order.rbegin() == live.event ? 0 : 1);
    order.erase(live.event);
  }
  change_level(live.label, live.bytes, false, time);
}

/// A block is held but not in use, and a loan in use but not held: so neither total has both.
bool Recorder::change_level(Index index, Bytes bytes, bool is_taken, Nanoseconds time) {
  const auto changed = [&](std::uint64_t total, std::uint64_t by) {
    return is_taken ? total + by : total - by;
  };
  const Label& label = profile_.labels[index];
  SpaceState& space = spaces_[label.space];
  const Level level{changed(labels_[index].live, 1), changed(live_bytes_[index], bytes)};
  detail_.change(live_bytes_, index, level.bytes, time);
  labels_[index].live = level.count;
  live_bytes_[index] = level.bytes;
  if (label.kind == Kind::Scratch)
    space.scratch = changed(space.scratch, size_on_stack(profile_.spaces[label.space].name, bytes));
  const Bytes held = changed(space.history.held(), is_loan(label.kind) ? 0 : bytes);
  if (label.kind == Kind::Block) {
    space.history.change_held(held, time);
    return false;
  }
  if (first_use_event_ == 0) {
    first_use_event_ = events_;
    first_use_ns_ = time;
  }
  profile_.process.active_events = events_ - first_use_event_;
  profile_.process.active_ns = time - first_use_ns_;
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

void Recorder::count_at_site(Label& label, const Site& seen) {
  const auto site = std::ranges::find(label.sites, seen.stack, &Site::stack);
  if (site != label.sites.end()) {
    site->count += seen.count;
    return;
  }
  // The oldest of the rarest makes way, or start-up would take the places of the main loop.
  if (label.sites.size() == max_sites)
    label.sites.erase(std::ranges::min_element(label.sites, {}, &Site::count));
  label.sites.push_back(seen);
}

void Recorder::note_failure(const ThreadState& thread, const Event& event) {
  Failure failure{profile_.failure ? profile_.failure->count + 1 : 1,
                  std::string(event.memory.label),
                  std::string(event.memory.space),
                  event.bytes,
                  event.time,
                  regions_.current(thread.regions),
                  stacks_.find(event.stack),
                  {},
                  0};
  for (Index label = 0; label < labels_.size(); ++label)
    if (labels_[label].live > 0) failure.live.push_back({label, labels_[label].live, live_bytes_[label]});
  sort_largest_first(failure.live, &LiveLabel::bytes);
  failure.live.resize(std::min(failure.live.size(), max_live_at_failure));
  for (const Direct& direct : calls_.direct()) add_to(failure.direct_bytes, direct.live_bytes);
  profile_.failure = std::move(failure);
}

void Recorder::copy(ThreadState& thread, const Memory& to, const Memory& from, Bytes bytes) {
  thread.last_label.reset();
  const Index from_space = find_space(from.space);
  const Index to_space = find_space(to.space);
  const bool fill = from.space == "Host" && names_scalar(from.label) &&
                    !label_names_.contains(scope_of(from_space, Kind::Allocation), from.label);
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
  if (loan == spaces_[space].loans.end()) return memory.label;
  return profile_.labels[loan->second.label].label;
}

void Recorder::push_region(ThreadState& thread, const Event& event) {
  regions_.push(thread.regions, event.memory.label, event.time);
  for (Index space = 0; space < spaces_.size(); ++space) {
    const History& history = spaces_[space].history;
    regions_.note_levels(regions_.current(thread.regions), space, history.in_use(), history.held());
  }
}

void Recorder::begin_fence(ThreadState& thread, const Event& event) {
  std::string_view name = event.memory.label;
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
  if (thread.fences.size() == max_open_fences) thread.fences.erase(thread.fences.begin());
  thread.fences.push_back({event.fence, *index, event.time});
}

void Recorder::end_fence(ThreadState& thread, const Event& event) {
  const auto open = std::ranges::find(thread.fences, event.fence, &OpenFence::handle);
  if (open == thread.fences.end()) return;
  const Index index = open->index;
  const Nanoseconds duration = event.time - open->begin;
  thread.fences.erase(open);
  profile_.fences[index].time_ns += duration;
  const FenceCause cause = fence_causes_[index];
  if (cause != FenceCause::PreviousView && cause != FenceCause::NextView) return;
  ++thread.early_fences;
  thread.early_fence_ns += duration;
  if (cause == FenceCause::PreviousView) claim_fences(thread, thread.last_label);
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

/// A program may start a thread for each step, so those with nothing open are forgotten now and then.
Recorder::ThreadState& Recorder::find_thread(Count number) {
  if (threads_.size() > threads_to_keep_) {
    std::erase_if(threads_, [](const auto& entry) {
      return entry.first != main_thread && entry.second.regions.calls.empty() && entry.second.fences.empty();
    });
    threads_to_keep_ = threads_.size() + max_idle_threads;
  }
  return threads_[number];
}

std::uint64_t Recorder::scope_of(Index space, Kind kind) {
  return space * std::size(kind_names) + static_cast<std::uint64_t>(kind);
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
  const std::uint64_t scope = scope_of(space, kind);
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
    labels_.push_back({0, spaces_[space].history.add_label(*index)});
    live_bytes_.push_back(0);
  }
  return *index;
}

Bytes Recorder::peak_held() const {
  Bytes sum = 0;
  for (const Space& space : profile_.spaces) add_to(sum, space.peak_held_bytes);
  return sum;
}

Profile Recorder::snapshot(Nanoseconds now) const {
  Profile profile = profile_;
  profile.process.duration_ns = now;
  for (Index index = 0; index < labels_.size(); ++index) {
    Label& label = profile.labels[index];
    const Level level = spaces_[label.space].history.at_peak(labels_[index].slot);
    label.count_at_peak = level.count;
    label.bytes_at_peak = level.bytes;
  }
  for (Index space = 0; space < spaces_.size(); ++space) {
    profile.spaces[space].peak_bytes = spaces_[space].history.peak();
    profile.spaces[space].timeline = spaces_[space].history.timeline();
    for (const auto& [address, live] : spaces_[space].allocations) {
      Label& label = profile.labels[live.label];
      label.oldest_live_ns = std::max(label.oldest_live_ns, now - live.since);
      count_life(label, events_ - live.event);
    }
  }
  regions_.describe(profile);
  stacks_.describe(profile);
  profile.direct = calls_.direct();
  profile.detail = detail_.detail();
  return profile;
}

}  // namespace stiva::profiler
