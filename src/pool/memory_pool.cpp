// SPDX-License-Identifier: Apache-2.0
#include "pool/memory_pool.hpp"

#include <algorithm>
#include <tuple>

#include "support/immortal.hpp"

namespace stiva::pool {
namespace {

struct AllPools {
  std::mutex mutex;
  std::vector<std::weak_ptr<MemoryPool>> pools;
};

AllPools& all_pools() {
  static detail::Immortal<AllPools> all;
  return *all;
}

std::vector<std::shared_ptr<MemoryPool>> living_pools() {
  std::vector<std::shared_ptr<MemoryPool>> living;
  const std::lock_guard lock(all_pools().mutex);
  for (const auto& entry : all_pools().pools)
    if (auto pool = entry.lock()) living.push_back(std::move(pool));
  return living;
}

}  // namespace

std::shared_ptr<MemoryPool> MemoryPool::make(std::function<PoolOptions()> options) {
  auto pool = std::make_shared<MemoryPool>(std::move(options));
  const std::lock_guard lock(all_pools().mutex);
  std::erase_if(all_pools().pools, [](const auto& entry) { return entry.expired(); });
  all_pools().pools.push_back(pool);
  // The pool holds its leases and they hold the pool, until the last handle breaks that cycle.
  return {pool.get(), [pool](MemoryPool*) mutable { std::exchange(pool, nullptr)->leases_.clear(); }};
}

const std::shared_ptr<MemoryPool>& MemoryPool::lease() {
  return leases_.get([&] {
    return std::make_unique<std::shared_ptr<MemoryPool>>(
        this, [pool = shared_from_this()](MemoryPool*) mutable { pool.reset(); });
  });
}

void MemoryPool::free_idle_blocks_everywhere(const MemoryResource& resource) {
  for (const auto& pool : living_pools())
    for (SpacePool* space : pool->spaces(&resource)) space->free_idle_blocks();
}

void MemoryPool::trim_all() {
  for (const auto& pool : living_pools()) pool->trim();
}

std::string MemoryPool::label_of_loan_at(const void* address) {
  for (const auto& pool : living_pools())
    for (SpacePool* space : pool->spaces())
      if (std::string label = space->label_of_loan_at(address); !label.empty()) return label;
  return {};
}

[[gnu::noinline]] MemoryPool::~MemoryPool() {
  trim();
  for (Node* node = first_; node != nullptr;) delete std::exchange(node, node->next);
}

std::vector<SpacePool*> MemoryPool::spaces(const MemoryResource* resource) const {
  std::vector<SpacePool*> found;
  for (Node* node = first_.load(std::memory_order_acquire); node != nullptr; node = node->next)
    if (resource == nullptr || &node->space.resource() == resource) found.push_back(&node->space);
  return found;
}

SpacePool& MemoryPool::add_space(MemoryResource& resource, int device) {
  const std::lock_guard lock(mutex_);
  for (SpacePool* space : spaces(&resource))
    if (space->device() == device) return *space;
  const PoolOptions& options = options_ ? *options_ : options_.emplace(make_options_());
  const auto set = limits_.find(&resource);
  const std::size_t limit =
      set != limits_.end() ? set->second : options.limit.find(resource.name()).value_or(no_limit);
  Node* const node = new Node{
      first_, {resource, device, options, limit, [&resource] { free_idle_blocks_everywhere(resource); }}};
  first_.store(node, std::memory_order_release);
  return node->space;
}

void MemoryPool::reserve(MemoryResource& resource, const Stream& stream, std::size_t bytes) {
  space(resource, stream.device()).reserve(stream, bytes);
}

void MemoryPool::set_limit(const MemoryResource& resource, std::size_t bytes) {
  {
    const std::lock_guard lock(mutex_);
    limits_[&resource] = bytes;
  }
  for (SpacePool* space : spaces(&resource)) space->set_limit(bytes);
}

void MemoryPool::trim(std::optional<StreamId> stream) {
  for (SpacePool* space : spaces()) space->trim(stream);
}

Usage MemoryPool::usage(const MemoryResource& resource) {
  Usage total;
  for (SpacePool* space : spaces(&resource)) {
    const Usage part = space->usage();
    total.in_use += part.in_use;
    total.peak += part.peak;
    total.reserved += part.reserved;
    total.upstream_allocations += part.upstream_allocations;
    total.out_of_order_releases += part.out_of_order_releases;
  }
  return total;
}

void MemoryPool::reset_peak() {
  for (SpacePool* space : spaces()) space->reset_peak();
}

std::vector<PeakReport> MemoryPool::reports() {
  std::vector<PeakReport> all;
  for (SpacePool* space : spaces()) all.push_back(space->report());
  std::sort(all.begin(), all.end(), [](const PeakReport& a, const PeakReport& b) {
    return std::tie(a.space, a.device) < std::tie(b.space, b.device);
  });
  return all;
}

}  // namespace stiva::pool
