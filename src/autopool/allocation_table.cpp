// SPDX-License-Identifier: Apache-2.0
#include "autopool/allocation_table.hpp"

namespace stiva::autopool {

void AllocationTable::add(const void* address, const Allocation& allocation) {
  const std::lock_guard lock(mutex_);
  const bool is_new = entries_.insert_or_assign(address, allocation).second;
  if (is_new && filter_ != nullptr) filter_->add(address);
}

AllocationTable::Entries::iterator AllocationTable::erase(Entries::iterator entry) {
  if (filter_ != nullptr) filter_->remove(entry->first);
  return entries_.erase(entry);
}

void AllocationTable::remove(const void* address) {
  const std::lock_guard lock(mutex_);
  if (const auto entry = entries_.find(address); entry != entries_.end()) erase(entry);
}

void AllocationTable::remove_all_of(const Cache& cache) {
  const std::lock_guard lock(mutex_);
  for (auto entry = entries_.begin(); entry != entries_.end();)
    entry = entry->second.cache == &cache ? erase(entry) : std::next(entry);
}

void AllocationTable::start_loan(const void* address, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (const auto entry = entries_.find(address); entry != entries_.end()) {
    entry->second.bytes = bytes;
    entry->second.is_freed = false;
  }
}

std::optional<Allocation> AllocationTable::end(const void* address) {
  const std::lock_guard lock(mutex_);
  const auto entry = entries_.find(address);
  if (entry == entries_.end()) return std::nullopt;
  const Allocation allocation = entry->second;
  if (allocation.cache != nullptr)
    entry->second.is_freed = true;
  else
    erase(entry);
  return allocation;
}

}  // namespace stiva::autopool
