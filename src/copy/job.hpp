// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <optional>
#include <type_traits>

#include <stiva/detail/layout/plan.hpp>

// A strided copy as the kernels see it: in words, the widest that every address allows. Offsets::x is the
// destination's, and Offsets::y the source's.
namespace stiva::detail::copying {

/// A change of layout as the transposition of a matrix, cut into tiles. Neighbouring rows are neighbours in
/// the destination, and neighbouring columns in the source; a word's offset is its row's plus its column's.
struct Tiling {
  Plan rows;
  Plan columns;
  int row_bits = 0;  ///< a tile has 2^row_bits rows
  int column_bits = 0;
  Extent tiles_down;
  std::int64_t tile_count = 0;
};

/// A tile holds up to 2^max_tile_bits words, and is 2^narrowest_tile_bits wide either way if it can be.
constexpr int max_tile_bits(int word_size) { return word_size <= 4 ? 12 : word_size == 8 ? 11 : 10; }
inline constexpr int narrowest_tile_bits = 2;

/// Sets the size of the tiles: 2^bits words each.
STIVA_API void cut_tiles(Tiling& tiling, int bits);

/// The part of the matrix that one tile covers.
struct Tile {
  std::int64_t first_row, first_column;
  int rows, columns;

  KOKKOS_FORCEINLINE_FUNCTION Tile(const Tiling& tiling, std::int64_t index) {
    first_row = tiling.tiles_down.split(index) << tiling.row_bits;
    first_column = index << tiling.column_bits;
    rows = at_most(tiling.rows.size - first_row, 1 << tiling.row_bits);
    columns = at_most(tiling.columns.size - first_column, 1 << tiling.column_bits);
  }

 private:
  static KOKKOS_FORCEINLINE_FUNCTION int at_most(std::int64_t count, int most) {
    return count < most ? static_cast<int>(count) : most;
  }
};

/// The part of a strided copy that one launch makes, which is nearly always all of it.
struct Job {
  std::byte* to;
  const std::byte* from;
  int word_size;                 ///< 1, 2, 4, 8 or 16
  Plan words;                    ///< in the destination's order
  std::optional<Tiling> tiling;  ///< if the source's order starts with another dimension
};

/// Nothing if the words of an element would be one dimension more than a plan has.
STIVA_API std::optional<Job> make_job(const Array& to, const Array& from);

/// Calls `visit(job)` once, or for each of a few slices if one job cannot hold the copy.
template <class Visit>
void for_each_job(const Array& to, const Array& from, const Visit& visit) {
  if (const std::optional<Job> job = make_job(to, from)) return visit(*job);
  const std::int64_t* const extents = to.shape.extent;
  const auto shortest = static_cast<int>(std::min_element(extents, extents + to.shape.rank) - extents);
  for (std::int64_t i = 0; i < extents[shortest]; ++i)
    for_each_job(slice(to, shortest, i, 1), slice(from, shortest, i, 1), visit);
}

/// A contiguous array of rank 1.
inline Array run_of(const void* data, std::int64_t element_size, std::int64_t count) {
  return {static_cast<std::byte*>(const_cast<void*>(data)), element_size, {1, {count}, {1}}};
}

/// The elements in each of the host's tasks. Threads take even shares, as in a RangePolicy, so that each
/// finds its part in its own cache in the program's next loop. Little work is not worth waking them.
inline std::int64_t host_task_length(std::int64_t elements, std::int64_t element_size, int threads) {
  constexpr std::int64_t few_bytes = 64 << 10;
  return elements * element_size <= few_bytes ? std::max<std::int64_t>(elements, 1)
                                              : divide_up(elements, threads);
}

/// A task is a tile, or else `task_length` words.
void run_host_task(const Job& job, std::int64_t task_length, std::int64_t task);

inline std::int64_t host_task_count(const Job& job, std::int64_t task_length) {
  return job.tiling ? job.tiling->tile_count : divide_up(job.words.size, task_length);
}

/// Calls `visit` with the word size as a std::integral_constant.
template <class Visit>
void with_word_size(const Job& job, const Visit& visit) {
  switch (job.word_size) {
    case 1:
      return visit(std::integral_constant<int, 1>{});
    case 2:
      return visit(std::integral_constant<int, 2>{});
    case 4:
      return visit(std::integral_constant<int, 4>{});
    case 8:
      return visit(std::integral_constant<int, 8>{});
    default:
      return visit(std::integral_constant<int, 16>{});
  }
}

}  // namespace stiva::detail::copying
