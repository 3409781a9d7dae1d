// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cstdint>

#include <stiva/detail/reduce/schedule.hpp>

// Nothing here depends on the number of threads, and so neither do the bits of a result.

namespace stiva::detail::reduction {
namespace {

/// The calling thread reads this much in less time than it takes to wake others.
constexpr std::int64_t unshared_bytes = 128 << 10;
constexpr std::int64_t min_task_bytes = 64 << 10;
constexpr std::int64_t max_tasks = 1024;

constexpr std::int64_t long_block = 4096;
/// For rows that are passed over once for each of their few columns.
constexpr std::int64_t short_block = 128;

HostWalk plain_walk(const Plan& plan) { return {.plan = plan, .block = long_block, .across = {}}; }

HostWalk walk_with_long_runs(const Plan& plan) {
  HostWalk walk = plain_walk(plan);
  const std::int64_t width = plan.extent[0].length();
  if (plan.rank == 1 || width >= 16 || plan.extent[1].length() <= width) return walk;
  walk.block = short_block;
  walk.width = width;
  walk.across = plan.stride[0];
  walk.plan.size /= width;
  walk.plan.rank -= 1;
  std::copy_n(plan.extent + 1, walk.plan.rank, walk.plan.extent);
  std::copy_n(plan.stride + 1, walk.plan.rank, walk.plan.stride);
  return walk;
}

void cut_into_parts(HostSchedule& schedule, std::int64_t parts) {
  constexpr std::int64_t granule = 64;  // whole cache lines, and no tail in a vector loop
  const std::int64_t size = schedule.walk.plan.size;
  schedule.part_length = divide_up(divide_up(size, std::max<std::int64_t>(parts, 1)), granule) * granule;
  schedule.parts = size == 0 ? 1 : divide_up(size, schedule.part_length);
}

}  // namespace

HostSchedule host_schedule(const Plan& plan, std::size_t element_bytes) {
  const auto bytes = static_cast<std::int64_t>(element_bytes);
  HostSchedule schedule{.walk = walk_with_long_runs(plan)};
  const bool is_small = plan.size <= unshared_bytes / bytes;
  cut_into_parts(schedule, is_small ? 1 : std::min(plan.size / (min_task_bytes / bytes), max_tasks));
  return schedule;
}

HostSchedule host_schedule(const AxisPlan& plan, std::size_t element_bytes) {
  using Method = HostSchedule::Method;
  const auto bytes = static_cast<std::int64_t>(element_bytes);
  const std::int64_t outputs = plan.kept.size;
  const std::int64_t length = plan.reduced.size;
  const bool is_across = outputs_are_closer(plan);
  const bool has_wide_rows = plan.kept.extent[0].length() >= 8;

  HostSchedule schedule{.walk = plain_walk(plan.reduced)};
  std::int64_t min_tile_length = 1;
  if (plan.reduced.rank == 1 && length > 0 && length <= (is_across ? 4 : 32)) {
    schedule.method = Method::Direct;
  } else if (is_across && has_wide_rows && plan.kept.stride[0].x == 1) {
    schedule.method = Method::Columns;
    min_tile_length = 2048;
  } else if (is_across && !has_wide_rows && plan.kept.rank == 1 && plan.kept.stride[0].x == 1 &&
             plan.reduced.rank == 1 && plan.reduced.stride[0].x == outputs && plan.reduced.stride[0].y == 0 &&
             plan.second[0] == 0) {
    schedule.method = Method::Packed;
    min_tile_length = outputs;
  } else {
    schedule.walk = walk_with_long_runs(plan.reduced);
    const bool shares_lines = is_across || schedule.walk.width > 1;
    schedule.step = !shares_lines ? std::max<std::int64_t>(length, 1) : has_wide_rows ? 16 : short_block;
    min_tile_length = shares_lines ? 256 : 1;
  }

  const std::int64_t elements_per_task = min_task_bytes / bytes;
  if (outputs * length <= unshared_bytes / bytes && outputs <= unshared_bytes / bytes) {
    schedule.tile_length = outputs;
    cut_into_parts(schedule, 1);
    return schedule;
  }
  schedule.tile_length =
      std::min(outputs, std::max({min_tile_length, elements_per_task / std::max<std::int64_t>(length, 1),
                                  divide_up(outputs, max_tasks * min_tile_length) * min_tile_length}));
  schedule.tiles = divide_up(outputs, schedule.tile_length);
  cut_into_parts(schedule, std::min({max_tasks / 4 / schedule.tiles,
                                     schedule.tile_length * length / elements_per_task, length / 256}));
  return schedule;
}

HostSchedule functor_host_schedule(const AxisPlan& plan) {
  // A functor may take long over one index, so even a small reduction is shared out.
  constexpr std::int64_t min_task_items = 256;
  const std::int64_t outputs = plan.kept.size, length = std::max<std::int64_t>(plan.reduced.size, 1);
  const std::int64_t tasks = std::clamp<std::int64_t>(outputs * length / min_task_items, 1, max_tasks / 4);
  // Adjacent outputs are read in step. A few whole pages of them stream best, if parts can make up the tasks.
  const std::int64_t min_tile_length =
      outputs_are_closer(plan)
          ? std::min<std::int64_t>(2048, divide_up(outputs * divide_up(length, 64), tasks))
          : 1;
  HostSchedule schedule{.walk = plain_walk(plan.reduced)};
  schedule.tile_length = std::min(outputs, std::max(min_tile_length, divide_up(outputs, tasks)));
  schedule.tiles = divide_up(outputs, schedule.tile_length);
  cut_into_parts(schedule, tasks / schedule.tiles);
  return schedule;
}

}  // namespace stiva::detail::reduction
