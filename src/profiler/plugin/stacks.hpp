// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "profiler/plugin/event.hpp"
#include "profiler/plugin/names.hpp"

namespace stiva::profiler {

/// The distinct call stacks of a run, and the source lines of their addresses.
class Stacks {
 public:
  /// Nothing when the event has no stack, or the table is full.
  std::optional<Index> find(const StackSample& sample);
  /// The stack, and the allocations that the event stands for. Where places share a slot of the sampler, an
  /// event that was not sampled could be from any of them, so it is counted with the next sample.
  std::optional<Site> weigh(Index label, const StackSample& sample);

  bool has_unresolved() const;
  /// Asks the program stiva-symbols about the addresses that are new. What it cannot tell stays unknown.
  void resolve();

  /// An address that is not resolved yet is left out.
  void describe(Profile& profile) const;

 private:
  static constexpr std::size_t max_stacks = 4096;

  /// What one label has shown in a slot of the sampler.
  struct Tally {
    Index label = 0;
    std::optional<Index> first_stack;
    bool is_shared = false;
    Count uncounted = 0;
  };

  Names names_{max_stacks};
  std::vector<std::vector<std::uintptr_t>> stacks_;
  std::size_t resolved_stacks_ = 0;
  std::array<std::optional<Index>, StackSample::slots + 1> last_of_slot_;
  std::array<Tally, StackSample::slots + 1> tallies_;
  std::vector<Frame> frames_;
  std::map<std::uintptr_t, Stack> frames_of_;  ///< several where calls were inlined
};

}  // namespace stiva::profiler
