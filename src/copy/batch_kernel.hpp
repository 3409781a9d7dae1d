// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include <stiva/detail/backend/compiler.hpp>

#include "copy/kernels.hpp"

// Many copies in one launch on a GPU. Each is cut into tiles, and a table gives each group of threads its
// tile.
namespace stiva::detail::copying {

struct BatchKernel {
  /// A warp, so that a small copy leaves few threads idle.
  static constexpr int group = 32;
  static constexpr int rounds = 2;
  static constexpr int words_per_tile = group * gathered_words * rounds;

  struct Copy {
    std::byte* to;
    const std::byte* from;
    int word_size;
    Plan words;
  };
  struct alignas(8) Tile {
    int copy;
    int index;  ///< among that copy's tiles
  };

  const Copy* copies;
  const Tile* tiles;

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    const Tile tile = tiles[static_cast<std::uint64_t>(thread) / group];
    const Copy& copy = copies[tile.copy];
    const std::int64_t first = std::int64_t{tile.index} * words_per_tile + (thread & (group - 1));
    switch (copy.word_size) {
      case 1:
        return copy_tile<WordOf<1>>(copy, first);
      case 2:
        return copy_tile<WordOf<2>>(copy, first);
      case 4:
        return copy_tile<WordOf<4>>(copy, first);
      case 8:
        return copy_tile<WordOf<8>>(copy, first);
      default:
        return copy_tile<WordOf<16>>(copy, first);
    }
  }

  template <class Word>
  KOKKOS_FORCEINLINE_FUNCTION static void copy_tile(const Copy& copy, std::int64_t first) {
    STIVA_DETAIL_NO_UNROLL
    for (int round = 0; round < rounds; ++round, first += std::int64_t{group} * gathered_words)
      gather<group>(reinterpret_cast<Word*>(copy.to), reinterpret_cast<const Word*>(copy.from), copy.words,
                    first);
  }
};

/// What a BatchKernel reads, in host memory.
struct BatchTable {
  std::vector<BatchKernel::Copy> copies;
  std::vector<BatchKernel::Tile> tiles;

  void add(const Job& job) {
    // A long run that starts or ends between two wide words still has wide words in its middle.
    const std::int64_t bytes = job.words.size * job.word_size;
    if (job.words.rank > 1 || job.words.stride[0].x != 1 || job.words.stride[0].y != 1 ||
        job.words.size <= BatchKernel::words_per_tile)
      return append(job);
    const auto address = reinterpret_cast<std::uintptr_t>(job.to);
    const std::uintptr_t apart = address ^ reinterpret_cast<std::uintptr_t>(job.from);
    const std::int64_t width = std::int64_t{1} << std::countr_zero(apart | sizeof(WidestWord));
    const auto head = static_cast<std::int64_t>((0 - address) % width);
    const std::int64_t middle = (bytes - head) / width * width;
    std::int64_t done = 0;
    for (const std::int64_t part : {head, middle, bytes - head - middle}) {
      if (part > 0)
        for_each_job(run_of(job.to + done, 1, part), run_of(job.from + done, 1, part),
                     [this](const Job& run) { append(run); });
      done += part;
    }
  }

 private:
  void append(const Job& job) {
    for (int index = 0; index < divide_up(job.words.size, BatchKernel::words_per_tile); ++index)
      tiles.push_back({static_cast<int>(copies.size()), index});
    copies.push_back({job.to, job.from, job.word_size, job.words});
  }
};

}  // namespace stiva::detail::copying
