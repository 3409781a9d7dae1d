// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/recorder.hpp"

#include <algorithm>

#include "profiler/format/sort.hpp"

namespace stiva::profiler {

void Recorder::add(const Event& event) {
  ++events_;
  ThreadState& thread = find_thread(event.thread);
  if (event.has_launched) thread.operations.note_launch();
  switch (event.type) {
    case Event::Type::Take:
      return take(thread, event);
    case Event::Type::Release:
      return release(thread, event);
    case Event::Type::Initialize:
      if (thread.last_label)
        labels_.update(*thread.last_label,
                       [](Tally& tally) { tally.initialized = tally.initialized.value_or(0) + 1; });
      return;
    case Event::Type::BeginOperation:
      return begin_operation(thread, event);
    case Event::Type::EndOperation:
      return operations_.end(thread.operations, event.time);
    case Event::Type::Poll:
      return Operations::poll(thread.operations);
    case Event::Type::DropIn:
      profile_.drop_in = true;
      return;
    case Event::Type::BeginFence:
      return begin_fence(thread, event);
    case Event::Type::EndFence:
      return end_fence(thread, event);
    case Event::Type::PushRegion:
      return push_region(thread, event);
    case Event::Type::PopRegion:
      if (const std::optional<Span> span = regions_.pop(thread.regions, event.time))
        windows_.end_call(*span, regions_);
      return;
    case Event::Type::CallAllocate:
      if (event.memory.address == nullptr) return note_failure(thread, event);
      has_fresh_pages_ = has_fresh_pages_ || event.cost.fresh_pages > 0;
      return allocator_calls_.allocate(event, stacks_.find(event.stack));
    case Event::Type::CallFree:
      return allocator_calls_.free(event);
    case Event::Type::TeamScratch:
      if (profile_.team_scratch.size() == max_team_labels)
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
  const Labels::Key key = find_label(space, event);
  SpaceState& state = spaces_[space];
  const Live live{key, bytes, time, events_};
  const auto [entry, is_new] =
      (is_loan(kind) ? state.loans : state.allocations).try_emplace(memory.address, live);
  if (!is_new) {  // its free came while the tools were paused
    end_life(entry->second, time);
    entry->second = live;
  }

  const Index region = regions_.current(thread.regions);
  labels_.take(key, bytes, time, region);
  if (kind == Kind::Allocation) state.order.insert(state.order.end(), events_);
  RegionMemory& in_region = regions_.memory(region, space);
  if (is_loan(kind)) {
    ++in_region.loans;
  } else {
    ++in_region.allocations;
    add_to(in_region.bytes, bytes);
    allocator_calls_.claim(memory.address, key);
    claim_fences(thread, key);
    thread.operations.note_allocation(time);
  }

  Space& figures = profile_.spaces[space];
  if (change_level(key.label, bytes, true, time)) {
    figures.peak_time_ns = time;
    figures.peak_region = region;
    windows_.note_peak(space);
  }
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
  if (!was_loan) claim_fences(thread, found == live.end() ? std::nullopt : std::optional(found->second.key));
  if (found == live.end()) {
    ++profile_.spaces[space].unmatched_frees;
    return;
  }
  end_life(found->second, event.time);
  live.erase(found);
}

void Recorder::end_life(const Live& live, Nanoseconds time) {
  labels_.release(live.key, live.bytes, time - live.since);
  if (const Label& label = labels_[live.key.label]; label.kind == Kind::Allocation) {
    std::set<Count>& order = spaces_[label.space].order;
    const Count unnested = *order.rbegin() == live.event ? 0 : 1;
    labels_.update(live.key, [&](Tally& tally) { tally.unnested = tally.unnested.value_or(0) + unnested; });
    order.erase(live.event);
  }
  change_level(live.key.label, live.bytes, false, time);
}

/// Passes a label's new level on to its space. True at a new peak. A block is held but not in use, and a loan
/// is in use but not held, so that no total counts the same memory twice.
bool Recorder::change_level(Index index, Bytes bytes, bool is_taken, Nanoseconds time) {
  const auto changed = [&](std::uint64_t total, std::uint64_t by) {
    return is_taken ? total + by : total - by;
  };
  const Label& label = labels_[index];
  SpaceState& space = spaces_[label.space];
  const Level level = labels_.level(index);
  windows_.change(index, is_taken ? level.bytes - bytes : level.bytes + bytes, time);
  if (label.kind == Kind::Scratch)
    space.scratch = changed(space.scratch, size_on_stack(profile_.spaces[label.space].name, bytes));
  const Bytes held = changed(space.history.held(), is_loan(label.kind) ? 0 : bytes);
  if (label.kind == Kind::Block) {
    space.history.change_held(held, time);
    return false;
  }
  first_use_ns_ = first_use_ns_.value_or(time);
  profile_.process.active_ns = time - *first_use_ns_;
  return space.history.change(slots_[index], level, held, time);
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
    if (const Level level = labels_.level(label); level.count > 0)
      failure.live.push_back({label, level.count, level.bytes});
  sort_largest_first(failure.live, &LiveLabel::bytes);
  failure.live.resize(std::min(failure.live.size(), max_live_at_failure));
  for (const Direct& direct : allocator_calls_.direct()) add_to(failure.direct_bytes, direct.live_bytes);
  profile_.failure = std::move(failure);
}

void Recorder::begin_operation(ThreadState& thread, const Event& event) {
  std::optional<Index> row;
  if (event.call == Call::Copy) {
    thread.last_label.reset();
    row = count_copy(event.memory, event.source, event.bytes);
  }
  operations_.begin(thread.operations, event, stacks_.find(event.stack), row);
}

Index Recorder::count_copy(const Memory& to, const Memory& from, Bytes bytes) {
  const Index from_space = find_space(from.space);
  const Index to_space = find_space(to.space);
  const bool fill =
      from.space == "Host" && names_scalar(from.label) && !labels_.has_allocation(from_space, from.label);
  return copies_.add({from_space, label_of(from_space, from)}, {to_space, label_of(to_space, to)}, fill,
                     bytes);
}

/// A loan is an unmanaged View, for which Kokkos has no label.
std::string_view Recorder::label_of(Index space, const Memory& memory) const {
  const auto loan = spaces_[space].loans.find(memory.address);
  if (loan == spaces_[space].loans.end()) return memory.label;
  return labels_[loan->second.key.label].label;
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
  const Index index = fence_names_.find_or_gather(0, name, profile_.overflow.fences);
  if (index == profile_.fences.size()) {
    profile_.fences.push_back({std::string(name), 0, 0});
    fence_causes_.push_back(cause_of(name));
  }
  ++profile_.fences[index].count;
  ++regions_[regions_.current(thread.regions)].fences;
  if (thread.fences.size() == max_open_fences) thread.fences.erase(thread.fences.begin());
  thread.fences.push_back({event.fence, index, event.time, event.on_gpu});
}

void Recorder::end_fence(ThreadState& thread, const Event& event) {
  const auto open = std::ranges::find(thread.fences, event.fence, &OpenFence::handle);
  if (open == thread.fences.end()) return;
  const Index index = open->index;
  const Nanoseconds duration = event.time - open->begin;
  const FenceCause cause = fence_causes_[index];
  operations_.end_fence(thread.operations, profile_.fences[index].name, cause, open->on_gpu, event.time);
  thread.fences.erase(open);
  profile_.fences[index].time_ns += duration;
  if (cause != FenceCause::PreviousView && cause != FenceCause::NextView) return;
  ++thread.early_fences;
  thread.early_fence_ns += duration;
  if (cause == FenceCause::PreviousView) claim_fences(thread, thread.last_label);
}

void Recorder::claim_fences(ThreadState& thread, std::optional<Labels::Key> label) {
  if (label) {
    labels_.update(*label, [&](Tally& tally) {
      tally.fences += thread.early_fences;
      tally.fence_ns += thread.early_fence_ns;
    });
  }
  thread.early_fences = 0;
  thread.early_fence_ns = 0;
  thread.last_label = label;
}

/// A program may start a thread for each step, so those with nothing open are forgotten now and then.
Recorder::ThreadState& Recorder::find_thread(Count number) {
  if (threads_.size() > threads_to_keep_) {
    for (auto entry = threads_.begin(); entry != threads_.end();) {
      ThreadState& thread = entry->second;
      const bool is_idle =
          entry->first != main_thread && thread.regions.calls.empty() && thread.fences.empty();
      if (is_idle) operations_.settle(thread.operations);
      entry = is_idle ? threads_.erase(entry) : std::next(entry);
    }
    threads_to_keep_ = threads_.size() + max_idle_threads;
  }
  return threads_[number];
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

Labels::Key Recorder::find_label(Index space, const Event& event) {
  const Index label = labels_.find(space, event.kind, event.memory.label);
  if (label == slots_.size()) slots_.push_back(spaces_[space].history.add_label(label));
  if (event.kind != Kind::Allocation) return {label, std::nullopt};
  return labels_.find_site(label, stacks_.find(event.stack));
}

Bytes Recorder::peak_held() const {
  Bytes sum = 0;
  for (const Space& space : profile_.spaces) add_to(sum, space.peak_held_bytes);
  return sum;
}

Profile Recorder::snapshot(Nanoseconds now) const {
  Profile profile = profile_;
  profile.process.duration_ns = now;
  labels_.describe(profile);
  for (Index index = 0; index < labels_.size(); ++index) {
    Label& label = profile.labels[index];
    const Level level = spaces_[label.space].history.at_peak(slots_[index]);
    label.count_at_peak = level.count;
    label.bytes_at_peak = level.bytes;
  }
  for (Index space = 0; space < spaces_.size(); ++space) {
    profile.spaces[space].peak_bytes = spaces_[space].history.peak();
    profile.spaces[space].timeline = spaces_[space].history.timeline();
  }
  std::vector<const Operations::Thread*> threads;
  threads.reserve(threads_.size());
  for (const auto& [number, thread] : threads_) threads.push_back(&thread.operations);
  operations_.describe(profile, threads);
  copies_.describe(profile);
  regions_.describe(profile);
  stacks_.describe(profile);
  profile.direct = allocator_calls_.direct();
  profile.windows = windows_.windows();
  return profile;
}

}  // namespace stiva::profiler
