// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "pool/space_pool.hpp"

namespace stiva::pool {

/// A pool: what stiva::Pool is a handle on. Thread-safe. The last owner frees its blocks.
class STIVA_API Lender {
 public:
  /// `options` is called once, at the first use, so that making a lender reads no setting.
  static std::shared_ptr<Lender> make(std::function<LenderOptions()> options);
  /// Frees every lender's idle blocks of one resource.
  static void trim_all(const MemoryResource& resource);
  /// Frees every lender's idle blocks.
  static void trim_all();
  /// For messages: the label of the loan, of any lender, that holds an address. Empty if none does.
  static std::string label_of_loan_at(const void* address);

  explicit Lender(std::function<LenderOptions()> options) : make_options_(std::move(options)) {}
  Lender(const Lender&) = delete;
  ~Lender();

  /// Memory that the host can touch belongs to no device.
  SpacePool& space(MemoryResource& resource, int device) {
    if (resource.is_host_accessible()) device = 0;
    for (Node* node = first_.load(std::memory_order_acquire); node != nullptr; node = node->next)
      if (&node->space.resource() == &resource && node->space.device() == device) return node->space;
    return add_space(resource, device);
  }

  void reserve(MemoryResource& resource, const Stream& stream, std::size_t bytes);
  /// For each device, those first used later too.
  void set_limit(const MemoryResource& resource, std::size_t bytes);
  void trim(std::optional<StreamId> stream = std::nullopt);
  /// Added up over the devices.
  Usage usage(const MemoryResource& resource);
  void reset_peak();
  /// By name and device.
  std::vector<PeakReport> reports();

 private:
  struct Node {
    Node(MemoryResource& resource, int device, const LenderOptions& options, std::size_t limit, Node* rest)
        : next(rest), space(resource, device, options, limit) {}
    Node* next;
    SpacePool space;
  };

  [[gnu::noinline]] SpacePool& add_space(MemoryResource& resource, int device);
  /// Of one resource, or of all.
  std::vector<SpacePool*> spaces(const MemoryResource* resource = nullptr) const;

  std::atomic<Node*> first_ = nullptr;  // only grows, so it is read without the mutex
  std::mutex mutex_;
  std::function<LenderOptions()> make_options_;
  std::optional<LenderOptions> options_;
  std::map<const MemoryResource*, std::size_t> limits_;
};

}  // namespace stiva::pool
