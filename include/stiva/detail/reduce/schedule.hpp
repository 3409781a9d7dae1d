// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>

#include <stiva/detail/launch/grid.hpp>
#include <stiva/errors.hpp>

// How the elements of a Plan are shared out among threads. All of it follows from shapes and the machine's
// size, never from addresses or timing, so the order of additions is the same in every run.

namespace stiva::detail::reduction {

// --- Devices

/// For outputs with many elements each: a thread's loads all belong to one output.
STIVA_API GridShape long_axes_grid(const Machine& machine, const AxisPlan& plan, std::int64_t items,
                                   int max_waves = 4);

/// Whether each output has few enough elements for short_axes_grid.
STIVA_API bool has_short_axes(const AxisPlan& plan);
/// A thread works on `outputs_per_thread` outputs at once, and loads two packs of each at a time unless
/// `pack_width` is 0.
STIVA_API GridShape short_axes_grid(const Machine& machine, const AxisPlan& plan, int outputs_per_thread,
                                    int pack_width);

/// A functor may take long over one index, so its threads get several only once the device is full.
STIVA_API bool suits_short_functor_axes(const Machine& machine, const AxisPlan& plan);
STIVA_API GridShape functor_grid(const Machine& machine, const AxisPlan& plan);

// --- CPUs

/// A Plan as runs of at most `block` elements. A short fastest dimension is taken out of the plan: each run
/// is then visited `width` times, `across` apart, while it is in cache.
struct HostWalk {
  Plan plan;
  std::int64_t block = 1;
  std::int64_t width = 1;
  Offsets across;
};

/// Task (tile, part) reduces `part_length` of the walk's elements for each of `tile_length` outputs.
struct HostSchedule {
  enum class Method {
    Direct,   ///< each output is one short run
    Runs,     ///< each output in turn, or several in step if they share cache lines
    Columns,  ///< adjacent outputs are the lanes of a vector
    Packed,   ///< a few outputs fill the memory between them, so several rows make one row of columns
  };
  HostWalk walk;
  Method method = Method::Runs;
  std::int64_t tiles = 1;
  std::int64_t tile_length = 1;
  std::int64_t parts = 1;
  std::int64_t part_length = 0;
  std::int64_t step = 0;  ///< Runs: elements of one output before the next output has its turn
};

STIVA_API HostSchedule host_schedule(const Plan& plan, std::size_t element_bytes);
STIVA_API HostSchedule host_schedule(const AxisPlan& plan, std::size_t element_bytes);
STIVA_API HostSchedule functor_host_schedule(const AxisPlan& plan);

}  // namespace stiva::detail::reduction
