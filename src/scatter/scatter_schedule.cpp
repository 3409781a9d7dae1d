// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <bit>

#include <stiva/detail/scatter/by_key.hpp>
#include <stiva/detail/scatter/engine.hpp>

namespace stiva::detail::scattering {

TeamCopies team_copies(const Machine& machine, int outputs, std::int64_t span, std::size_t element_bytes,
                       std::size_t deposit_bytes) {
  // Copies that threads share leave the rest to the cache, through which a thread reads its block.
  constexpr std::size_t bytes_for_shared_copies = std::size_t{16} << 10;
  const int threads = machine.team_size;
  const auto scratch_for = [&](std::int64_t count) {
    constexpr std::size_t alignments = 64;
    return count * span * element_bytes + (count == threads ? 0 : threads * deposit_bytes) + alignments;
  };
  const auto fits = [&](std::int64_t count) {
    return machine.fits(threads, outputs * scratch_for(count), 2);
  };

  TeamCopies copies;
  if (span > 0 && fits(1)) {
    copies.span = static_cast<int>(span);
    copies.count = fits(threads) ? threads : 1;
    while (2 * copies.count < threads && scratch_for(2 * copies.count) <= bytes_for_shared_copies &&
           fits(2 * copies.count))
      copies.count *= 2;
  }
  copies.scratch_bytes = scratch_for(copies.count);
  return copies;
}

ScatterSchedule scatter_schedule(const Machine& machine, std::int64_t indices, const TeamCopies& copies) {
  constexpr std::int64_t max_waves = 4;
  const int threads = machine.team_size;
  ScatterSchedule schedule{.team_size = threads, .indices = indices};

  // Each team adds its copy to the output, so with a large copy there are only as many as surely run at once.
  std::int64_t teams = max_waves * machine.teams_per_wave();
  if (indices / teams < 64 * copies.span) teams = divide_up(machine.teams_per_wave(), 2);
  constexpr std::int64_t max_per_thread = 1 << 20;  // so that an int counts a team's
  schedule.indices_per_thread = std::min(divide_up(indices, teams * threads), max_per_thread);
  // Atomics on the output itself are fastest from short-lived teams. Eight indices still let a thread combine
  // some.
  const bool has_copies = copies.count > 0;
  if (!has_copies && schedule.indices_per_thread > 8)
    schedule.indices_per_thread = std::max<std::int64_t>(divide_up(schedule.indices_per_thread, 8), 8);
  schedule.group_bits = std::countr_zero(static_cast<unsigned>(threads));
  if (copies.count != threads && schedule.indices_per_thread >= 4) {
    // The closer a thread's indices are, the more of them go to one place, and the slower they load. A group
    // with 32 indices in a round still loads whole cache lines.
    schedule.block_bits = has_copies ? 2 : 1;
    schedule.group_bits = std::min(schedule.group_bits, 5 - schedule.block_bits);
    schedule.indices_per_thread = 4 * divide_up(schedule.indices_per_thread, 4);
  }
  schedule.teams = static_cast<int>(divide_up(indices, schedule.indices_per_thread * threads));
  return schedule;
}

int key_passes(const Machine& machine, std::size_t bytes) {
  // Beyond this, reading the input again costs more than the misses do.
  constexpr std::size_t max_passes = 4;
  const std::size_t share = machine.cache_bytes / 2;
  return bytes > share && bytes <= max_passes * share ? static_cast<int>((bytes + share - 1) / share) : 1;
}

HostScatter host_scatter(int threads, std::int64_t indices, std::int64_t span, bool widened,
                         std::size_t copy_bytes, std::size_t outbox_bytes) {
  const std::int64_t tasks = std::min<std::int64_t>(threads, indices);
  const auto pays = [&](std::int64_t copies, std::size_t room) {
    // Clearing and adding an element of a copy costs a small part of what an outbox does for a value.
    return copies <= static_cast<std::int64_t>(room / copy_bytes) && copies * span <= 4 * indices;
  };
  if (const std::int64_t copies = widened ? tasks : tasks - 1; pays(copies, max_host_workspace))
    return {tasks, false, copies};
  const std::int64_t outboxes = std::min(tasks, static_cast<std::int64_t>(max_host_workspace / outbox_bytes));
  return {outboxes, true, widened && pays(1, max_host_workspace - outboxes * outbox_bytes) ? 1 : 0};
}

}  // namespace stiva::detail::scattering
