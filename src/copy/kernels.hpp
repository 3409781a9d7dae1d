// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <tuple>

#include <stiva/detail/launch/teams.hpp>

#include "copy/job.hpp"

// Strided copies between two arrays that one instance can reach.
namespace stiva::detail::copying {

struct alignas(16) WidestWord {
  std::uint64_t low, high;
};

template <int Size>
using WordOf =
    std::tuple_element_t<std::countr_zero(unsigned{Size}),
                         std::tuple<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, WidestWord>>;

// The loops over a thread's words have constant bounds, and all loads come before the first store, so that
// they are in flight together.

inline constexpr int gathered_words = 4;

/// Copies one thread's words. Neighbouring threads take neighbouring ones, in groups of `Group`.
template <int Group, class Word>
KOKKOS_FORCEINLINE_FUNCTION void gather(Word* to, const Word* from, const Plan& words, std::int64_t first) {
  const std::int64_t size = words.size;
  Word values[gathered_words] = {};
  std::int64_t places[gathered_words] = {};
  for (int i = 0; i < gathered_words; ++i) {
    if (first + i * Group >= size) continue;
    const Offsets at = words.locate(first + i * Group);
    values[i] = from[at.y];
    places[i] = at.x;
  }
  for (int i = 0; i < gathered_words; ++i)
    if (first + i * Group < size) to[places[i]] = values[i];
}

template <class Word>
struct GatherKernel {
  static constexpr int group = 256;

  Word* to;
  const Word* from;
  Plan words;

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t lane = thread & (group - 1);
    gather<group>(to, from, words, (thread - lane) * gathered_words + lane);
  }
};

/// A team reads its tile along the columns and writes it along the rows, through its scratch memory.
template <class Word>
struct TransposeKernel {
  static constexpr int words_per_thread = (1 << max_tile_bits(sizeof(Word))) / max_team_size;
  static constexpr int resident_teams = 4;

  Word* to;
  const Word* from;
  Tiling tiling;

  /// A row of the tile is one word longer than it need be, so that a column spreads over the memory banks.
  KOKKOS_FUNCTION int pitch() const { return (1 << tiling.column_bits) + 1; }

  KOKKOS_FUNCTION std::size_t scratch_bytes() const {
    return ((1 << tiling.row_bits) + (1 << tiling.column_bits)) * sizeof(Offsets) +
           (pitch() << tiling.row_bits) * sizeof(Word);
  }

  /// Cuts tiles that fit the machine: a smaller team takes a smaller tile.
  TeamLaunch fit(const Machine& machine) {
    const auto bytes_for = [this](int threads) {
      cut_tiles(tiling, std::countr_zero(static_cast<unsigned>(threads * words_per_thread)));
      return scratch_bytes() + sizeof(Offsets);
    };
    const int team_size = machine.fitted(bytes_for, resident_teams).team_size;
    const std::size_t bytes = bytes_for(team_size);
    return {static_cast<int>(tiling.tile_count), team_size, bytes};
  }

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    const Tile tile(tiling, team.league_rank());
    const int thread = team.team_rank(), team_size = team.team_size();
    const int row_mask = (1 << tiling.row_bits) - 1;
    const int column_mask = (1 << tiling.column_bits) - 1;
    auto* const rows =
        static_cast<Offsets*>(team.team_shmem().get_shmem_aligned(scratch_bytes(), sizeof(Offsets)));
    Offsets* const columns = rows + row_mask + 1;
    Word* const buffer = reinterpret_cast<Word*>(columns + column_mask + 1);

    for (int i = thread; i < tile.rows; i += team_size) rows[i] = tiling.rows.locate(tile.first_row + i);
    for (int i = team_size - 1 - thread; i < tile.columns; i += team_size)
      columns[i] = tiling.columns.locate(tile.first_column + i);
    team.team_barrier();

    Word values[words_per_thread] = {};
    for (int i = 0; i < words_per_thread; ++i) {
      const int row = (i * team_size + thread) >> tiling.column_bits;
      const int column = (i * team_size + thread) & column_mask;
      if (row < tile.rows && column < tile.columns) values[i] = from[rows[row].y + columns[column].y];
    }
    for (int i = 0; i < words_per_thread; ++i) {
      const int word = i * team_size + thread;
      buffer[word + (word >> tiling.column_bits)] = values[i];
    }
    team.team_barrier();

    for (int i = 0; i < words_per_thread; ++i) {
      const int row = (i * team_size + thread) & row_mask;
      const int column = (i * team_size + thread) >> tiling.row_bits;
      if (row < tile.rows && column < tile.columns)
        to[rows[row].x + columns[column].x] = buffer[row * pitch() + column];
    }
  }
};

template <class Exec>
void copy_on_device(const Exec& exec, const Machine& machine, const Job& job) {
  with_word_size(job, [&](auto size) {
    using Word = WordOf<decltype(size)::value>;
    auto* const to = reinterpret_cast<Word*>(job.to);
    const auto* const from = reinterpret_cast<const Word*>(job.from);
    if (job.tiling) {
      TransposeKernel<Word> kernel{to, from, *job.tiling};
      const TeamLaunch launch = kernel.fit(machine);
      launch_teams<TransposeKernel<Word>::resident_teams>("stiva::transpose", exec, machine, launch, kernel);
    } else {
      using Kernel = GatherKernel<Word>;
      const std::int64_t groups = divide_up(job.words.size, Kernel::group * gathered_words);
      Kokkos::parallel_for("stiva::copy", Range<Exec>(exec, 0, groups * Kernel::group),
                           Kernel{to, from, job.words});
    }
  });
}

template <class Exec>
void launch(const Exec& exec, const Job& job) {
  if constexpr (is_device<Exec>) {
    copy_on_device(exec, machine_of(exec), job);
  } else {
    const std::int64_t length = host_task_length(job.words.size, job.word_size, exec.concurrency());
    const auto task = [&](std::int64_t index) { run_host_task(job, length, index); };
    run_tasks(job.tiling ? "stiva::transpose" : "stiva::copy", exec, host_task_count(job, length),
              TaskRef::to(task));
  }
}

/// Queues the kernels that copy between any strides.
template <class Exec>
void rearrange(const Exec& exec, const Array& to, const Array& from) {
  for_each_job(to, from, [&](const Job& job) { launch(exec, job); });
}

}  // namespace stiva::detail::copying
