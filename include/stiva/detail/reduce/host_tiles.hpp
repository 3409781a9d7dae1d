// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstdint>

#include <stiva/detail/launch/range.hpp>
#include <stiva/detail/memory/workspace.hpp>
#include <stiva/detail/reduce/schedule.hpp>

// The tasks of a reduction along axes on a CPU, of a View or of a functor.

namespace stiva::detail::reduction {

/// The outputs of one task on a CPU, and the items of each that it reduces.
template <class State>
struct HostTile {
  std::int64_t first_output, end_output;
  std::int64_t first_item, end_item;
  State* partials;  ///< for the state of each output; null if the task has all its items, and finishes it
};

/// The Work has State, join and finish as in grid.hpp, and reduce(tile).
template <class Exec, class Work>
void run_axes_on_host(const char* label, const Exec& exec, const HostSchedule& schedule, std::int64_t outputs,
                      const Work& work) {
  using State = typename Work::State;
  Workspace<Exec> workspace(exec);
  State* partials = nullptr;
  if (schedule.parts > 1)
    partials = static_cast<State*>(workspace.device(schedule.parts * outputs * sizeof(State)));
  const auto tile_of = [&](std::int64_t task) {
    const std::int64_t part = task / schedule.tiles, first = task % schedule.tiles * schedule.tile_length;
    return HostTile<State>{first, std::min(first + schedule.tile_length, outputs),
                           part * schedule.part_length,
                           std::min((part + 1) * schedule.part_length, schedule.walk.plan.size),
                           partials == nullptr ? nullptr : partials + part * outputs};
  };
  const auto reduce_tile = [&](std::int64_t task) { work.reduce(tile_of(task)); };
  run_tasks(label, exec, schedule.tiles * schedule.parts, TaskRef::to(reduce_tile));
  if (schedule.parts == 1) return;

  const auto join_tile = [&](std::int64_t task) {
    const HostTile<State> tile = tile_of(task);
    for (std::int64_t part = 1; part < schedule.parts; ++part) {
      for (std::int64_t i = tile.first_output; i < tile.end_output; ++i)
        work.join(partials[i], partials[part * outputs + i]);
    }
    for (std::int64_t i = tile.first_output; i < tile.end_output; ++i) work.finish(i, partials[i]);
  };
  run_tasks(label, exec, schedule.tiles, TaskRef::to(join_tile));
}

}  // namespace stiva::detail::reduction
