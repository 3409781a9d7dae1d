// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "command/report/totals.hpp"

// What pooling would save, and how to begin.
namespace stiva::profiler {

struct Summary;

enum class Step { None, Autopool, PooledView, Lock };
inline constexpr std::string_view step_names[] = {"none", "autopool", "pooled_view", "lock"};

/// Under this share of the run, pooling is not worth a change.
inline constexpr double least_useful_share = 0.03;

/// About how long a GPU stands idle after a fence. The rest of a wait is the kernels' own time.
inline constexpr double idle_after_fence_ns = 10'000;

/// Autopool does not cache these.
inline bool is_managed_space(std::string_view space) { return space == "CudaUVM" || space == "HIPManaged"; }

struct Phase {
  Count allocations = 0;
  Bytes bytes = 0;
  Nanoseconds time_ns = 0;
  Nanoseconds saving_ns = 0;
};

struct Gain {
  bool is_measured = false;
  Nanoseconds saving_ns = 0;  ///< summed over the ranks
  double share = 0;
  Count untimed_allocations = 0;  ///< of small host temporaries, when they are enough to matter

  /// With the caching. Nothing if it cannot be estimated.
  std::optional<Nanoseconds> drop_in_saving_ns;

  Step first_step = Step::None;
  std::vector<std::size_t> temporaries_to_edit;  ///< indices of the summary's temporaries, the best first
  Step first_edit = Step::None;                  ///< for the first of them
  std::size_t wrapper_callers = 0;               ///< how many of them come from the first one's wrapper

  Phase once;  ///< or at start-up
  Phase recurring;
};

/// Whether the temporaries' time is known, so that they can be ranked by it.
bool has_measured_time(const Summary& summary);

/// `summary` must be complete, apart from its gain.
Gain estimate_gain(const Summary& summary);

}  // namespace stiva::profiler
