// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cstring>

#include "copy/job.hpp"

namespace stiva::detail::copying {
namespace {

/// Visits words [begin, end) of a plan with calls of `visit(at)`.
template <class Visit>
void for_each_word(const Plan& plan, std::int64_t begin, std::int64_t end, const Visit& visit) {
  const Offsets step = plan.stride[0];
  for_each_run(plan, begin, end, [&](Offsets at, std::int64_t length) {
    for (std::int64_t i = 0; i < length; ++i) visit(at.plus(i, step));
  });
}

template <int Size>
void copy_words(const Job& job, std::int64_t begin, std::int64_t end) {
  std::byte* const to = job.to;
  const std::byte* const from = job.from;
  if (job.words.stride[0].x == 1 && job.words.stride[0].y == 1) {
    for_each_run(job.words, begin, end, [=](Offsets at, std::int64_t length) {
      std::memcpy(to + at.x * Size, from + at.y * Size, length * Size);
    });
  } else {
    for_each_word(job.words, begin, end,
                  [=](Offsets at) { std::memcpy(to + at.x * Size, from + at.y * Size, Size); });
  }
}

// Through a buffer, because rows whose distance is a power of two evict one another from the cache.
template <int Size>
void transpose_tile(const Job& job, const Tiling& tiling, std::int64_t index) {
  constexpr int longest_side = 1 << (max_tile_bits(Size) - narrowest_tile_bits);
  struct Side {
    std::int64_t to[longest_side], from[longest_side];

    Side(const Plan& plan, std::int64_t first, int count) {
      int i = 0;
      for_each_word(plan, first, first + count, [&](Offsets at) {
        to[i] = at.x * Size;
        from[i++] = at.y * Size;
      });
    }
  };
  const Tile tile(tiling, index);
  const Side rows(tiling.rows, tile.first_row, tile.rows);
  const Side columns(tiling.columns, tile.first_column, tile.columns);

  // A tile's rows are too short for the hardware prefetcher, so prefetch this many rows ahead.
  constexpr int ahead = 6;
  constexpr int words_per_line = 64 / Size;
  // Assigned, since a fortified memcpy into the buffer would be a call for each word.
  struct [[gnu::may_alias]] Word {
    std::byte bytes[Size];
  };
  Word buffer[1 << max_tile_bits(Size)];
  const std::byte* const source = job.from;
  std::byte* const destination = job.to;
  const int row_count = tile.rows, column_count = tile.columns;
  for (int row = 0; row < row_count; ++row) {
    for (int column = 0; row + ahead < row_count && column < column_count; column += words_per_line)
      __builtin_prefetch(source + rows.from[row + ahead] + columns.from[column]);
    const std::byte* const from = source + rows.from[row];
    for (int column = 0; column < column_count; ++column)
      buffer[column * row_count + row] = *reinterpret_cast<const Word*>(from + columns.from[column]);
  }
  for (int column = 0; column < column_count; ++column) {
    for (int row = 0; column + ahead < column_count && row < row_count; row += words_per_line)
      __builtin_prefetch(destination + columns.to[column + ahead] + rows.to[row], 1);
    std::byte* const to = destination + columns.to[column];
    for (int row = 0; row < row_count; ++row)
      *reinterpret_cast<Word*>(to + rows.to[row]) = buffer[column * row_count + row];
  }
}

}  // namespace

void run_host_task(const Job& job, std::int64_t task_length, std::int64_t task) {
  with_word_size(job, [&](auto size) {
    if (job.tiling)
      transpose_tile<decltype(size)::value>(job, *job.tiling, task);
    else
      copy_words<decltype(size)::value>(job, task * task_length,
                                        std::min((task + 1) * task_length, job.words.size));
  });
}

}  // namespace stiva::detail::copying
