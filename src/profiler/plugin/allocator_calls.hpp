// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "profiler/plugin/event.hpp"
#include "profiler/plugin/labels.hpp"
#include "profiler/plugin/names.hpp"

namespace stiva::profiler {

/// Charges the calls beneath Kokkos, such as cudaMalloc and its cudaFree, to the label that Kokkos then
/// announces for an address in that memory. What Kokkos does not announce is a direct allocation.
class AllocatorCalls {
 public:
  /// Adds to the timing of `labels`.
  explicit AllocatorCalls(Labels& labels) : labels_(labels) {}

  void allocate(const Event& event, Index stack);
  void free(const Event& event);
  void claim(const void* address, Labels::Key owner);

  /// With those that are still live.
  std::vector<Direct> direct() const;

 private:
  static constexpr std::size_t max_calls = 64;
  static constexpr Bytes max_padding = 4096;

  struct Allocation {
    Index call;
    Index stack;
    Bytes bytes;
    Nanoseconds time;
    Cost cost;  ///< that is not charged yet
    bool is_reusable;
    std::optional<Labels::Key> owner;
  };

  struct DirectRows {
    std::vector<Direct> rows;
    std::unordered_map<std::uint64_t, Index> indices;
  };

  static void charge(Timing& timing, const Allocation& allocation);
  void charge_owner(Labels::Key owner, Allocation& allocation);
  Direct& add_direct(DirectRows& direct, const Allocation& allocation) const;
  Count& idle_like(const Allocation& allocation);
  void end(Allocation& allocation);

  Labels& labels_;
  Names call_indices_{max_calls};
  std::vector<std::pair<std::string, std::string>> calls_;  ///< each with its memory space
  std::map<const void*, Allocation> live_;
  std::unordered_map<std::uint64_t, Count> idle_;  ///< what a cache would hold, by call and size class
  DirectRows freed_;
};

}  // namespace stiva::profiler
