// SPDX-License-Identifier: Apache-2.0
#include "copy/job.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace stiva::detail::copying {
namespace {

constexpr std::uint64_t widest_word = 16;

Plan empty_plan() {
  Plan plan;
  plan.rank = 0;
  return plan;
}

void append(Plan& plan, const Extent& extent, const Offsets& stride) {
  plan.extent[plan.rank] = extent;
  plan.stride[plan.rank++] = stride;
  plan.size *= extent.length();
}

int bits_to_cover(std::int64_t count) {
  return std::max<int>(narrowest_tile_bits, std::bit_width(static_cast<std::uint64_t>(count - 1)));
}

std::optional<Tiling> make_tiling(const Plan& words, int word_size) {
  using Order = std::array<int, max_rank>;
  Order in_destination;
  std::iota(in_destination.begin(), in_destination.end(), 0);
  Shape source{words.rank};
  for (int d = 0; d < words.rank; ++d) source.stride[d] = words.stride[d].y;
  const Order in_source = stride_order(source);
  if (in_source[0] == 0) return std::nullopt;

  Tiling tiling;
  tiling.rows = tiling.columns = empty_plan();
  std::array<bool, max_rank> is_taken{};
  const auto take = [&](Plan& side, int d) {
    append(side, words.extent[d], words.stride[d]);
    is_taken[d] = true;
  };
  // Short dimensions join up, for as long as they follow one another in memory.
  constexpr std::int64_t long_enough = 64;
  const auto extend = [&](Plan& side, const Order& order) {
    while (side.size < long_enough && side.rank < words.rank && !is_taken[order[side.rank]])
      take(side, order[side.rank]);
  };
  take(tiling.columns, in_source[0]);
  extend(tiling.rows, in_destination);
  extend(tiling.columns, in_source);
  Plan& longer = tiling.rows.size > tiling.columns.size ? tiling.rows : tiling.columns;
  for (int d = 0; d < words.rank; ++d)
    if (!is_taken[d]) take(longer, d);

  cut_tiles(tiling, max_tile_bits(word_size));
  return tiling;
}

}  // namespace

void cut_tiles(Tiling& tiling, int bits) {
  tiling.row_bits = std::min(bits_to_cover(tiling.rows.size),
                             std::max(bits - bits_to_cover(tiling.columns.size), (bits + 1) / 2));
  tiling.column_bits = bits - tiling.row_bits;
  tiling.tiles_down = Extent(divide_up(tiling.rows.size, 1 << tiling.row_bits));
  tiling.tile_count = tiling.tiles_down.length() * divide_up(tiling.columns.size, 1 << tiling.column_bits);
}

std::optional<Job> make_job(const Array& to, const Array& from) {
  const Plan elements = make_plan(to.shape, from.shape);
  const bool starts_with_run = elements.stride[0].x == 1 && elements.stride[0].y == 1;
  const int first_strided = starts_with_run ? 1 : 0;
  const std::int64_t size = to.element_size;
  const std::int64_t run_bytes = starts_with_run ? elements.extent[0].length() * size : size;

  std::uint64_t address_bits = widest_word | run_bytes | reinterpret_cast<std::uintptr_t>(to.data) |
                               reinterpret_cast<std::uintptr_t>(from.data);
  for (int d = first_strided; d < elements.rank; ++d)
    address_bits |= elements.stride[d].x * size | elements.stride[d].y * size;
  const int word_size = 1 << std::countr_zero(address_bits);

  Plan words = empty_plan();
  if (run_bytes > word_size || first_strided == elements.rank)
    append(words, Extent(run_bytes / word_size), {1, 1});
  for (int d = first_strided; d < elements.rank; ++d) {
    if (words.rank == max_rank) return std::nullopt;
    append(words, elements.extent[d],
           {elements.stride[d].x * size / word_size, elements.stride[d].y * size / word_size});
  }
  return Job{to.data, from.data, word_size, words, make_tiling(words, word_size)};
}

}  // namespace stiva::detail::copying
