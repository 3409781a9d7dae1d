// SPDX-License-Identifier: Apache-2.0
#include "pool/lender.hpp"

#include <algorithm>
#include <tuple>

#include "pool/borrower_registry.hpp"
#include "support/immortal.hpp"

namespace stiva::pool {
namespace {

struct AllLenders {
  std::mutex mutex;
  std::vector<std::weak_ptr<Lender>> lenders;
};

AllLenders& all_lenders() {
  static detail::Immortal<AllLenders> all;
  return *all;
}

std::vector<std::shared_ptr<Lender>> living_lenders() {
  std::vector<std::shared_ptr<Lender>> living;
  const std::lock_guard lock(all_lenders().mutex);
  for (const auto& entry : all_lenders().lenders)
    if (auto lender = entry.lock()) living.push_back(std::move(lender));
  return living;
}

}  // namespace

std::shared_ptr<Lender> Lender::make(std::function<LenderOptions()> options) {
  auto lender = std::make_shared<Lender>(std::move(options));
  const std::lock_guard lock(all_lenders().mutex);
  std::erase_if(all_lenders().lenders, [](const auto& entry) { return entry.expired(); });
  all_lenders().lenders.push_back(lender);
  return lender;
}

void Lender::trim_all(const MemoryResource& resource) {
  for (const auto& lender : living_lenders())
    for (SpacePool* space : lender->spaces(&resource)) space->trim();
}

void Lender::trim_all() {
  for (const auto& lender : living_lenders()) lender->trim();
}

std::string Lender::label_of_loan_at(const void* address) {
  for (const auto& lender : living_lenders())
    for (SpacePool* space : lender->spaces())
      if (std::string label = space->label_of_loan_at(address); !label.empty()) return label;
  return {};
}

[[gnu::noinline]] Lender::~Lender() {
  trim();
  for (Node* node = first_; node != nullptr;) delete std::exchange(node, node->next);
}

std::vector<SpacePool*> Lender::spaces(const MemoryResource* resource) const {
  std::vector<SpacePool*> found;
  for (Node* node = first_.load(std::memory_order_acquire); node != nullptr; node = node->next)
    if (resource == nullptr || &node->space.resource() == resource) found.push_back(&node->space);
  return found;
}

SpacePool& Lender::add_space(MemoryResource& resource, int device) {
  const std::lock_guard lock(mutex_);
  for (SpacePool* space : spaces(&resource))
    if (space->device() == device) return *space;
  const LenderOptions& options = options_ ? *options_ : options_.emplace(make_options_());
  const auto set = limits_.find(&resource);
  const std::size_t limit =
      set != limits_.end() ? set->second : options.limit.find(resource.name()).value_or(no_limit);
  Node* const node = new Node(resource, device, options, limit, first_);
  first_.store(node, std::memory_order_release);
  return node->space;
}

void Lender::reserve(MemoryResource& resource, const Stream& stream, std::size_t bytes) {
  space(resource, stream.device()).reserve(stream, BorrowerRegistry::thread_number(), bytes);
}

void Lender::set_limit(const MemoryResource& resource, std::size_t bytes) {
  {
    const std::lock_guard lock(mutex_);
    limits_[&resource] = bytes;
  }
  for (SpacePool* space : spaces(&resource)) space->set_limit(bytes);
}

void Lender::trim(std::optional<StreamId> stream) {
  for (SpacePool* space : spaces()) space->trim(stream);
}

Usage Lender::usage(const MemoryResource& resource) {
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

void Lender::reset_peak() {
  for (SpacePool* space : spaces()) space->reset_peak();
}

std::vector<PeakReport> Lender::reports() {
  std::vector<PeakReport> all;
  for (SpacePool* space : spaces()) all.push_back(space->report());
  std::sort(all.begin(), all.end(), [](const PeakReport& a, const PeakReport& b) {
    return std::tie(a.space, a.device) < std::tie(b.space, b.device);
  });
  return all;
}

}  // namespace stiva::pool
