// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/layout/value_types.hpp>
#include <stiva/detail/scan/final_pass.hpp>

// A scan on a GPU that reads its input once. Teams claim tiles in order, so a team waits only for tiles that
// other teams have begun. Each publishes its tile's total, and later the inclusive prefix at the tile's end.
//
// With teams of n threads, the carry into tile t is the prefix of tile t - n, joined with the totals between.
// The usual look-back stops at the nearest prefix that happens to be ready, so its rounding varies.

namespace stiva::detail::scanning {

/// Published values are copied as words, and each thread reads one.
template <class Exec, class Value>
inline constexpr bool has_one_pass =
    teams_may_wait<Exec> && sizeof(Value) <= 32 && (std::is_trivially_copyable_v<Value> || is_complex<Value>);

/// A value for each tile, that one team writes and others wait for. Each word holds four of its bytes and the
/// lap of the ring that it belongs to, so it needs no fence. It is all zero between scans.
template <class Value>
struct TileStates {
  static constexpr int width = (sizeof(Value) + 3) / 4;

  std::uint64_t* words;
  int ring_bits;

  KOKKOS_FORCEINLINE_FUNCTION void publish(std::int64_t tile, const Value& value) const {
    std::uint32_t pieces[width] = {};
    memcpy(pieces, static_cast<const void*>(&value), sizeof(Value));
    for (int i = 0; i < width; ++i) store_relaxed(slot_of(tile) + i, lap_of(tile) << 32 | pieces[i]);
  }

  KOKKOS_FORCEINLINE_FUNCTION Value wait_for(std::int64_t tile) const {
    std::uint32_t pieces[width];
    for (bool is_complete = false; !is_complete;) {
      is_complete = true;
      for (int i = 0; i < width; ++i) {
        const std::uint64_t word = load_relaxed(slot_of(tile) + i);
        pieces[i] = static_cast<std::uint32_t>(word);
        is_complete &= word >> 32 == lap_of(tile);
      }
    }
    Value value;
    memcpy(static_cast<void*>(&value), pieces, sizeof(Value));
    return value;
  }

  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t* slot_of(std::int64_t tile) const {
    return words + (tile & ((std::int64_t{1} << ring_bits) - 1)) * width;
  }
  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t lap_of(std::int64_t tile) const {
    return (tile >> ring_bits) + 1;
  }
};

template <class Exec, class Steps>
struct OnePassKernel : FinalPass<Steps> {
  using Value = typename Steps::Value;

  TileStates<Value> totals = {}, prefixes = {};  ///< one after the other in memory
  std::int64_t state_words = 0;
  std::uint64_t* next_tile = nullptr;

  static constexpr std::size_t scratch_bytes(int threads, int depth) {
    return team_array_bytes<Value>(tile_values(threads, depth)) + team_array_bytes<Value>(threads);
  }

  KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& team) const {
    const ScanSchedule& plan = this->schedule;
    const Tile<Steps> tile(team, this->steps, plan.team_size, plan.depth);
    Value* const window = team_array<Value>(team, plan.team_size);
    for (std::int64_t number = plan.tiles == 1 ? 0 : claim_tile(team); number < plan.tiles;
         number = plan.tiles == 1 ? 1 : claim_tile(team))
      this->finish_tile(team, tile, number * plan.tile_length(),
                        [&] { look_back(team, tile, window, number); });

    if (plan.tiles == 1)
      team.team_barrier();
    else if (!is_last_team(team, this->counter, plan.teams))
      return;
    this->post_total(team);
    for (std::int64_t word = tile.lane; word < state_words; word += tile.lanes) totals.words[word] = 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t claim_tile(const TeamMember<Exec>& team) const {
    std::uint64_t number = team.team_rank() == 0 ? Kokkos::atomic_fetch_add(next_tile, std::uint64_t{1}) : 0;
    team.team_broadcast(number, 0);
    return static_cast<std::int64_t>(number);
  }

  /// Sets the tile's carry.
  KOKKOS_FORCEINLINE_FUNCTION void look_back(const TeamMember<Exec>& team, const Tile<Steps>& tile,
                                             Value* window, std::int64_t number) const {
    const bool has_successor = number + 1 < this->schedule.tiles;
    Value own = this->steps.start();
    if (tile.lane == 0 && has_successor) totals.publish(number, own = tile.total());
    Value carry = this->steps.start();
    if (number > 0) {
      const std::int64_t earlier = number - tile.lanes + tile.lane;
      const TileStates<Value> states = tile.lane == 0 ? prefixes : totals;
      carry = tile.join_all(team, window, earlier < 0 ? carry : states.wait_for(earlier));
    }
    if (tile.lane != 0) return;
    *tile.carry = carry;
    this->steps.join(carry, own);
    if (has_successor) prefixes.publish(number, carry);
  }
};

template <class Exec, class Steps>
void scan_in_one_pass(const std::string& label, Launcher<Exec>& launcher, const Steps& steps,
                      const Delivery<typename Steps::Value>& delivery) {
  using Value = typename Steps::Value;
  using Kernel = OnePassKernel<Exec, Steps>;
  const Machine machine =
      launcher.machine.fitted([](int threads) { return Kernel::scratch_bytes(threads, max_depth<Value>); });
  Kernel kernel{{scan_schedule(machine, steps.count, max_depth<Value>), steps, delivery.by_kernel}};
  ScanSchedule& schedule = kernel.schedule;
  schedule.teams = static_cast<int>(std::min<std::int64_t>(schedule.tiles, machine.teams_per_wave()));
  if (schedule.tiles > 1) {
    // The ring must not wrap onto a state that a slow team has yet to read. That team blocks every n-th tile
    // after its own, and each blocked tile occupies a team, so no team gets further ahead than this.
    const int ring_bits =
        static_cast<int>(std::bit_width<std::uint64_t>((schedule.teams + 2) * schedule.team_size));
    const std::int64_t words =
        std::min(schedule.tiles, std::int64_t{1} << ring_bits) * TileStates<Value>::width;
    kernel.state_words = 2 * words + 1;
    auto* const states = static_cast<std::uint64_t*>(
        launcher.workspace.zeroed((kernel.state_words + 1) * sizeof(std::uint64_t)));
    kernel.totals = {states, ring_bits};
    kernel.prefixes = {states + words, ring_bits};
    kernel.next_tile = states + 2 * words;
    kernel.counter = reinterpret_cast<unsigned*>(states + kernel.state_words);
  }
  if (delivery.waits) {
    kernel.total_for_mailbox = static_cast<Value*>(launcher.workspace.device(sizeof(Value)));
    kernel.mailbox = Mailbox<Value>(launcher);
  }
  launch_teams(
      label, launcher.exec, launcher.machine,
      {schedule.teams, schedule.team_size, Kernel::scratch_bytes(schedule.team_size, schedule.depth)},
      kernel);
  if (delivery.waits) delivery.by_host.store(kernel.mailbox.wait(launcher, scan_wait_label));
}

}  // namespace stiva::detail::scanning
