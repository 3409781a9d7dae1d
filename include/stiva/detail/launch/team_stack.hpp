// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/faults.hpp>
#include <stiva/detail/layout/view_shape.hpp>

// What lies under a TeamLock: its piece of Kokkos' team scratch, the sizes of its Views, and its peak.

namespace stiva::detail {

/// What all TeamScratch objects with one label share, in their kernels' memory. It lasts until finalize.
struct TeamLabel {
  FaultPrefix prefix;
  std::uint32_t peak;
  std::uint32_t* peak_for_host;  ///< so that a report waits for no kernel

  KOKKOS_FUNCTION void raise_peak(std::uint32_t bytes) {
    if (Kokkos::atomic_fetch_max(&peak, bytes) >= bytes) return;
    // Not every device has atomics on the host's memory, so this is a plain store. It could overwrite another
    // team's higher peak, so it is repeated until the peak stays the same.
    for (std::uint32_t sent = 0; sent != bytes; bytes = load_relaxed(&peak)) {
      store_relaxed(peak_for_host, sent = bytes);
      Kokkos::memory_fence();
    }
  }
};

/// The part of a TeamScratch that a lock copies.
struct TeamRoom {
  /// The start is aligned to this, so that no View's padding depends on an address.
  static constexpr std::uint32_t alignment = 64;

  TeamLabel* label;
  std::uint32_t* peak;
  std::uint32_t bytes;
  int level;
  bool poisons;

  /// The bytes to take from Kokkos, with padding to align the start. A multiple of the alignment leaves the
  /// scratch that the program takes next as aligned as it was.
  KOKKOS_FUNCTION std::uint32_t claimed() const { return (bytes + 2 * alignment - 1) & ~(alignment - 1); }

  KOKKOS_FORCEINLINE_FUNCTION void stop(const Fault& fault) const {
    stop_with(label, fault.kind, fault.numbers[0], fault.numbers[1]);
  }

 private:
  /// Not inlined, as every View has a check.
  [[noreturn, gnu::noinline]] KOKKOS_FUNCTION static void stop_with(const TeamLabel* of, Fault::Kind kind,
                                                                    std::int64_t first, std::int64_t second) {
    stop_for(of->prefix, {kind, {first, second}});
    __builtin_unreachable();
  }
};

template <int Index>
struct STIVA_API TeamRooms {
  /// Checks the arguments, and finds or makes the label. It leaves `peak` to the caller.
  static TeamRoom make(const Backend<Index>& exec, std::string_view label, std::size_t bytes, int level);
};

template <class Exec>
TeamRoom team_room(const Exec& exec, std::string_view label, std::size_t bytes, int level) {
  return TeamRooms<backend_index<Exec>()>::make(exec, label, bytes, level);
}

/// An outermost lock's piece of the team's scratch. Each call of Kokkos has a constant level, since a
/// variable one would move the member from registers to memory.
template <class Member>
class TeamClaim {
  using Scratch = typename Member::scratch_memory_space;

 public:
  TeamClaim() = default;

  KOKKOS_FORCEINLINE_FUNCTION TeamClaim(const Member& team, const TeamRoom& room)
      : before_(team.team_scratch(0)) {
    start_ = room.level == 0 ? take(team, 0, room.claimed()) : take(team, 1, room.claimed());
    if (start_ == nullptr) room.stop({Fault::NoTeamScratch});
    // Loaded now, so that the team does not end with a wait for it.
    if (team.team_rank() == 0) known_peak_ = load_relaxed(room.peak);
  }

  KOKKOS_FORCEINLINE_FUNCTION char* memory() const {
    return start_ + (0 - reinterpret_cast<std::uintptr_t>(start_)) % TeamRoom::alignment;
  }

  KOKKOS_FORCEINLINE_FUNCTION void end(const Member& team, const TeamRoom& room,
                                       std::uint32_t highest) const {
    if (team.team_rank() == 0 && highest > known_peak_ &&
        Kokkos::atomic_fetch_max(room.peak, highest) < highest)
      room.label->raise_peak(highest);

    // Kokkos never takes scratch back. So unless the program has taken some on top, the member's scratch is
    // set to what it was, and takes again what the program took at the other level. A host has one memory for
    // both.
    const char *const near = take(team, 0, 0), *const far = take(team, 1, 0);
    if ((room.level == 0 ? near : far) != start_ + room.claimed()) return;
    const_cast<Scratch&>(team.team_scratch(0)) = before_;
    if (near == far) return;
    if (room.level == 0)
      take(team, 1, far - take(team, 1, 0));
    else
      take(team, 0, near - take(team, 0, 0));
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static char* take(const Member& team, int level, std::size_t bytes) {
    return static_cast<char*>(team.team_scratch(level).get_shmem(bytes));
  }

  Scratch before_;
  char* start_ = nullptr;
  std::uint32_t known_peak_ = 0;
};

/// Beyond any scratch. Sizes stop here, so that no product overflows.
inline constexpr std::uint64_t too_large = std::uint64_t{1} << 31;

template <class Count>
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t capped_product(std::uint64_t size, Count count) {
  const auto factor = static_cast<std::uint64_t>(count);
  return (size < too_large ? size : too_large) * (factor < too_large ? factor : too_large);
}

template <class View, class... Shape>
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t bytes_in_kernel(const Shape&... shape) {
  using Layout = typename View::array_layout;
  std::uint64_t count = 1;
  if constexpr (sizeof...(Shape) == 1 && (std::is_same_v<Shape, Layout> && ...)) {
    // Whether a layout's padding counts depends on the version of Kokkos, so ask a View.
    const View probe(static_cast<typename View::pointer_type>(nullptr), shape...);
    for (std::size_t d = 0; d != View::rank(); ++d) {
      if (probe.extent(d) == 0) return 0;
      count = capped_product(count, 1) + capped_product(probe.extent(d) - 1, probe.stride(d));
    }
  } else {
    static_assert(
        (ExtentArgument<Shape> && ...) && sizeof...(Shape) == View::rank_dynamic() &&
            (!std::is_same_v<Layout, Kokkos::LayoutStride> || View::rank() == 0),
        "stiva::TeamLock: give an integer for each run-time extent of the View, or one layout of its type");
    for (std::size_t d = View::rank_dynamic(); d != View::rank(); ++d) count *= View::static_extent(d);
    ((count = capped_product(count, shape)), ...);
  }
  constexpr std::uint32_t size = sizeof(typename View::value_type);
  return static_cast<std::uint32_t>(count < too_large / size ? count : too_large / size) * size;
}

template <class... Shape>
KOKKOS_FORCEINLINE_FUNCTION Fault no_room_for(std::uint32_t needed, std::uint32_t bytes,
                                              [[maybe_unused]] const Shape&... shape) {
  if constexpr ((ExtentArgument<Shape> && ...)) {
    std::int64_t least = 0;
    ((least = Kokkos::min(least, static_cast<std::int64_t>(shape))), ...);
    if (least < 0) return {Fault::NegativeExtent, {least}};
  }
  return {Fault::TeamScratchIsFull, {needed, bytes}};
}

/// Fills with what is NaN in every floating type, and a huge number in an integer.
template <class Member>
KOKKOS_FORCEINLINE_FUNCTION void poison(const Member& team, char* memory, std::uint32_t begin,
                                        std::uint32_t end) {
  // A thread's vector lanes all write the same. Sharing bytes among them would cost every kernel registers.
  STIVA_DETAIL_NO_UNROLL
  for (std::uint32_t i = begin + team.team_rank(); i < end; i += team.team_size())
    memory[i] = static_cast<char>(i % 2 == 0 ? 0xfb : 0x7f);
  team.team_barrier();
}

}  // namespace stiva::detail
