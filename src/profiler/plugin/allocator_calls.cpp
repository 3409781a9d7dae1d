// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/allocator_calls.hpp"

#include <algorithm>
#include <bit>

namespace stiva::profiler {

void AllocatorCalls::allocate(const Event& event, Index stack) {
  const std::optional<Index> call =
      call_indices_.find_or_add(std::hash<std::string_view>{}(event.memory.space), event.memory.label);
  if (!call) return;
  if (*call == calls_.size()) calls_.emplace_back(event.memory.label, event.memory.space);
  if (auto missed = live_.extract(event.memory.address)) end(missed.mapped());

  Allocation allocation{*call, stack, event.bytes, event.time, event.cost, false, std::nullopt};
  allocation.cost.count = 1;
  Count& idle = idle_like(allocation);
  allocation.is_reusable = idle > 0;
  if (idle > 0) --idle;
  live_.emplace(event.memory.address, allocation);
}

void AllocatorCalls::free(const Event& event) {
  const auto found = live_.find(event.memory.address);
  if (found == live_.end()) return;
  found->second.cost += event.cost;
  end(found->second);
  live_.erase(found);
}

void AllocatorCalls::claim(const void* address, Labels::Key owner) {
  auto found = live_.upper_bound(address);
  if (found == live_.begin()) return;
  --found;
  const Bytes offset =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(found->first);
  // Further in, it is a piece of another allocator's arena.
  if (offset >= std::min(found->second.bytes, max_padding) || found->second.owner) return;
  found->second.owner = owner;
  charge_owner(owner, found->second);
}

void AllocatorCalls::end(Allocation& allocation) {
  ++idle_like(allocation);
  if (allocation.owner)
    charge_owner(*allocation.owner, allocation);
  else
    add_direct(freed_, allocation);
}

void AllocatorCalls::charge(Timing& timing, const Allocation& allocation) {
  timing.cost += allocation.cost;
  if (allocation.is_reusable) timing.reusable_cost += allocation.cost;
}

void AllocatorCalls::charge_owner(Labels::Key owner, Allocation& allocation) {
  labels_.update(owner, [&](Tally& tally) {
    if (tally.timing) charge(*tally.timing, allocation);
  });
  allocation.cost = {};
}

/// Four classes for each power of two.
Count& AllocatorCalls::idle_like(const Allocation& allocation) {
  const auto shift = static_cast<std::uint64_t>(std::bit_width(allocation.bytes >> 3));
  return idle_[(shift * 8 + (allocation.bytes >> shift)) * max_calls + allocation.call];
}

Direct& AllocatorCalls::add_direct(DirectRows& direct, const Allocation& allocation) const {
  const std::uint64_t key = allocation.stack * max_calls + allocation.call;
  const auto [entry, is_new] = direct.indices.try_emplace(key, direct.rows.size());
  if (is_new)
    direct.rows.push_back({calls_[allocation.call].first,
                           calls_[allocation.call].second,
                           allocation.stack,
                           0,
                           0,
                           0,
                           0,
                           {allocation.time, 0, {}, {}}});
  Direct& row = direct.rows[entry->second];
  ++row.count;
  add_to(row.bytes, allocation.bytes);
  row.largest_bytes = std::max(row.largest_bytes, allocation.bytes);
  row.timing.first_ns = std::min(row.timing.first_ns, allocation.time);
  row.timing.last_ns = std::max(row.timing.last_ns, allocation.time);
  charge(row.timing, allocation);
  return row;
}

std::vector<Direct> AllocatorCalls::direct() const {
  DirectRows all = freed_;
  for (const auto& [address, allocation] : live_)
    if (!allocation.owner) add_to(add_direct(all, allocation).live_bytes, allocation.bytes);
  return std::move(all.rows);
}

}  // namespace stiva::profiler
