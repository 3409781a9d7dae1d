// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/grid.hpp>
#include <stiva/detail/reduce/segments.hpp>

// Reductions of segments on a GPU. A part is a team, which brings its elements into scratch tile by tile. Its
// threads take the segments in turn, and each keeps the state of one that runs on into the next tile.

namespace stiva::detail::reduction {

/// A tile's elements in team scratch, with the states of its whole chunks and whole groups of chunks. From
/// those one thread reduces any range in a few dozen steps.
template <class Terms>
struct RangeTable {
  using Element = typename Terms::Element;
  using State = typename Terms::State;
  // Both are odd, so that neighbouring threads start in different banks.
  static constexpr int chunk =
      static_cast<int>(std::clamp<std::size_t>(104 / sizeof(Element), 1, 15) - 1) | 1;
  static constexpr int group = 15;

  const Terms& terms;
  Element* elements;
  State* chunks;
  State* groups;

  KOKKOS_FORCEINLINE_FUNCTION static constexpr int state_count(int threads) {
    return threads + threads / group;
  }

  /// From the first `count` elements. `origin` is the index of the first among all.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void build(const Team& team, std::int64_t origin, int count) const {
    const int lane = team.team_rank();
    team.team_barrier();
    if ((lane + 1) * chunk <= count) {
      State state = terms.start();
      terms.template add_loaded<chunk>(state, elements + lane * chunk, origin + lane * chunk);
      chunks[lane] = state;
    }
    team.team_barrier();
    if ((lane + 1) * group * chunk <= count) {
      State state = terms.start();
      for (int i = 0; i < group; ++i) terms.join(state, chunks[lane * group + i]);
      groups[lane] = state;
    }
    team.team_barrier();
  }

  KOKKOS_FORCEINLINE_FUNCTION void add(State& state, std::int64_t origin, int begin, int end) const {
    if (end - begin >= 2 * chunk) {
      const int first_chunk = (begin + chunk - 1) / chunk, last_chunk = end / chunk;
      const int first_group = (first_chunk + group - 1) / group;
      const int last_group = Kokkos::max(last_chunk / group, first_group);
      add_all(state, origin, begin, first_chunk * chunk);
      join_all(state, chunks, first_chunk, Kokkos::min(first_group * group, last_chunk));
      join_all(state, groups, first_group, last_group);
      join_all(state, chunks, last_group * group, last_chunk);
      begin = last_chunk * chunk;
    }
    add_all(state, origin, begin, end);
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_all(State& state, std::int64_t origin, int begin, int end) const {
    for_each_of(elements, begin, end, [&](const Element& element, int i) {
      terms.template add_loaded<1>(state, &element, origin + i);
    });
  }
  KOKKOS_FORCEINLINE_FUNCTION void join_all(State& state, const State* states, int begin, int end) const {
    for_each_of(states, begin, end, [&](const State& other, int /*i*/) { terms.join(state, other); });
  }

  /// The team waits for its few threads that have a segment. So they load several values at once, with no
  /// branch on which a warp would diverge.
  template <class T, class Take>
  KOKKOS_FORCEINLINE_FUNCTION static void for_each_of(const T* values, int begin, int end, const Take& take) {
    constexpr int at_once = sizeof(State) <= 8 ? 8 : 1;
    STIVA_DETAIL_NO_UNROLL
    for (; begin < end; begin += at_once) {
      T loaded[at_once] = {};
      for (int k = 0; k < at_once; ++k) {
        if (begin + k < end) loaded[k] = values[begin + k];
      }
      for (int k = 0; k < at_once; ++k) {
        if (begin + k < end) take(loaded[k], begin + k);
      }
    }
  }
};

template <class Exec, class Terms, class Index>
struct SegmentKernel {
  using Table = RangeTable<Terms>;
  using Element = typename Terms::Element;
  using State = typename Terms::State;

  static constexpr bool runs_functor = RunsFunctor<Terms>;
  static constexpr int resident_teams = sizeof(State) <= 8 ? 3 : 1;
  static constexpr int chunk = Table::chunk;

  static constexpr std::size_t scratch_bytes(int threads) {
    return team_array_bytes<Element>(threads * chunk) + team_array_bytes<State>(Table::state_count(threads));
  }

  SegmentJob<Terms, Index> job;
  int teams;
  int team_size;
  int min_share;
  int search_shift;  ///< of the first step of segments_at

  /// Segments [first, last) end in a part, and `last` stays open.
  struct Part {
    std::int64_t first, last;
  };

  KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& team) const {
    const int lane = team.team_rank(), number = team.league_rank(), tile_length = team_size * chunk;
    Element* const elements = team_array<Element>(team, tile_length);
    State* const states = team_array<State>(team, Table::state_count(team_size));
    const Table table{job, elements, states, states + team_size};

    const MergePath<Index>& path = job.path;
    const std::int64_t share = Kokkos::max<std::int64_t>(divide_up(path.length(), teams), min_share);
    if (number * share >= path.length()) {
      if (lane == 0) job.close(number, share, -1, job.start());
      return;
    }
    const Part part =
        teams == 1 ? Part{0, path.segments()} : segments_at(team, number * share, (number + 1) * share);
    const std::int64_t end = path.element_at((number + 1) * share, part.last);
    std::int64_t origin = path.element_at(number * share, part.first);

    // The next tile's loads, and the next segment's, are in flight while a thread works.
    Element loaded[chunk] = {};
    if (end - origin >= tile_length) load<chunk>(part, origin + lane, loaded);
    const auto bounds_of = [&](std::int64_t segment) {
      return Kokkos::pair(path.offsets[Kokkos::min(segment, part.last)],
                          path.offsets[Kokkos::min(segment + 1, part.last)]);
    };
    std::int64_t segment = part.first + lane;
    auto bounds = bounds_of(segment), next_bounds = bounds_of(segment + team_size);
    State state = job.start();
    bool has_bad_offset = false;

    for (bool is_last_tile = false; !is_last_tile; origin += tile_length) {
      is_last_tile = end - origin <= tile_length;
      const auto count = static_cast<int>(Kokkos::clamp<std::int64_t>(end - origin, 0, tile_length));
      team.team_barrier();
      if (count == tile_length) {
        for (int k = 0; k < chunk; ++k) elements[lane + k * team_size] = loaded[k];
      } else {
        for (int i = lane; i < count; i += team_size) load<1>(part, origin + i, elements + i);
      }
      if (end - origin >= 2 * tile_length) load<chunk>(part, origin + tile_length + lane, loaded);
      table.build(team, origin, count);

      const auto place_of = [&](std::int64_t offset) {
        return static_cast<int>(Kokkos::clamp<std::int64_t>(offset, origin, origin + count) - origin);
      };
      while (segment <= part.last) {
        const bool is_open = segment == part.last;
        const auto start = static_cast<std::int64_t>(bounds.first);
        const auto stop = is_open ? end : static_cast<std::int64_t>(bounds.second);
        table.add(state, origin, place_of(start), place_of(stop));
        if (stop > origin + count && !is_last_tile) break;
        has_bad_offset |= (!is_open) & ((start < 0) | (stop < start) | (stop > path.elements));
        if (is_open && teams > 1) job.close(number, share, job.head_of(number, part.first, part.last), state);
        if (!is_open) job.end_segment(number, part.first, segment, state);
        state = job.start();
        segment += team_size;
        bounds = next_bounds;
        next_bounds = bounds_of(segment + team_size);
      }
    }
    if (has_bad_offset) job.report_offset(part.first, part.last);
  }

  /// A thread's N elements from `index` on. For Terms that ignore the segment, the compiler drops the search.
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void load(const Part& part, std::int64_t index, Element* to) const {
    int later[N] = {};  // each element's segment, counted from the part's first
    if constexpr (runs_functor) {
      const Index* const offsets = &job.path.offsets[part.first];
      const std::int64_t stride = job.path.offsets.stride;
      const auto count = static_cast<int>(Kokkos::min(part.last + 1, job.path.segments()) - part.first);
      for (int width = count; width > 1; width -= width / 2) {
        const Index* const middle = offsets + width / 2 * stride;
        for (int k = 0; k < N; ++k)
          later[k] += middle[later[k] * stride] <= static_cast<Index>(index + k * team_size) ? width / 2 : 0;
      }
    }
    STIVA_DETAIL_UNROLL
    for (int k = 0; k < N; ++k) to[k] = job.load(part.first + later[k], index + k * team_size);
  }

  /// MergePath::segment_at for two positions. The team tries 255 segments at once, in place of 8 steps.
  KOKKOS_FORCEINLINE_FUNCTION Part segments_at(const TeamMember<Exec>& team, std::int64_t from,
                                               std::int64_t to) const {
    const MergePath<Index>& path = job.path;
    Part found{0, 0};
    for (int shift = search_shift; shift >= 0; shift -= 8) {
      const auto has_ended = [&](std::int64_t segment, std::int64_t position) {
        const bool is_before = path.position_of(Kokkos::min(segment, path.segments())) <= position;
        return is_before && segment <= path.segments();
      };
      int counts = 0;  // a byte for each position
      Kokkos::parallel_reduce(
          Kokkos::TeamThreadRange(team, 1, 256),
          [&](int probe, int& count) {
            const std::int64_t step = std::int64_t{probe} << shift;
            count +=
                (has_ended(found.first + step, from) ? 1 : 0) + (has_ended(found.last + step, to) ? 256 : 0);
          },
          counts);
      found = {found.first + (std::int64_t{counts & 255} << shift),
               found.last + (std::int64_t{counts >> 8} << shift)};
    }
    return {found.first, to >= path.length() ? path.segments() : found.last};
  }
};

template <class Exec, class Terms, class Index>
void reduce_segments_on_device(const char* label, Launcher<Exec>& launcher,
                               const SegmentJob<Terms, Index>& job) {
  using Kernel = SegmentKernel<Exec, Terms, Index>;
  using Carried = Carry<typename Terms::State>;
  constexpr int lanes_per_carry = 32;
  const Machine machine = launcher.machine.fitted(Kernel::scratch_bytes, Kernel::resident_teams);
  const int min_share = machine.team_size * std::min(4, +Kernel::chunk);
  const std::int64_t most = job.path.max_length();
  const auto teams =
      static_cast<int>(most <= machine.team_size * Kernel::chunk
                           ? 1
                           : std::min<std::int64_t>(divide_up(most, min_share), 3 * machine.multiprocessors));
  const int search_shift = static_cast<int>(std::bit_width<std::uint64_t>(job.path.segments()) - 1) / 8 * 8;

  Kernel kernel{job, teams, machine.team_size, min_share, search_shift};
  if (teams > 1)
    kernel.job.carries = static_cast<Carried*>(launcher.workspace.device(teams * sizeof(Carried)));
  launch_teams<Kernel::resident_teams>(label, launcher.exec, launcher.machine,
                                       {teams, machine.team_size, Kernel::scratch_bytes(machine.team_size)},
                                       kernel);
  if (teams == 1) return;

  GridKernel<Exec, SegmentJob<Terms, Index>> join_carries{{}, kernel.job};
  GridShape& grid = join_carries.grid;
  grid.outputs = teams;
  grid.team_size = machine.team_size;
  grid.lanes = std::min(lanes_per_carry, grid.team_size);
  grid.columns = grid.team_size / grid.lanes;
  grid.tiles = static_cast<int>(divide_up(teams, grid.columns));
  run_grid(label, launcher, join_carries);
}

}  // namespace stiva::detail::reduction
