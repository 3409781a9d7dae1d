// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstddef>

#include <stiva/detail/backend/traits.hpp>
#include <stiva/errors.hpp>

namespace stiva::detail {

/// Kernels are compiled for teams of up to this many threads, which bounds their registers.
inline constexpr int max_team_size = 256;

/// The limits that a launch must fit. The defaults are a host's.
struct Machine {
  int multiprocessors = 1;
  int threads_per_multiprocessor = 1;
  int team_size = 1;  ///< a power of two, up to max_team_size
  std::size_t scratch_per_team = std::size_t{48} << 10;
  std::size_t scratch_per_multiprocessor = std::size_t{1} << 20;
  std::size_t cache_bytes = 0;          ///< of the cache in which atomics are done; 0 if unknown
  bool can_poll = false;                ///< the host sees a running kernel's writes to pinned memory
  bool stages_pageable_memory = false;  ///< its driver copies that through pinned memory, on one thread

  /// Enough teams to fill the device once.
  int teams_per_wave() const { return std::max(multiprocessors * threads_per_multiprocessor / team_size, 1); }

  /// Whether `resident` teams of that many threads and bytes of scratch fit on a multiprocessor together.
  bool fits(int threads, std::size_t scratch_bytes, int resident) const {
    // Kokkos keeps a double per thread, and a few more, for itself.
    const std::size_t bytes = scratch_bytes + (threads + 8) * sizeof(double);
    return threads <= team_size && bytes <= scratch_per_team &&
           bytes * resident <= scratch_per_multiprocessor;
  }

  /// This machine with the largest team that fits, given the scratch `bytes_for(threads)`.
  template <class BytesFor>
  Machine fitted(const BytesFor& bytes_for, int resident = 1) const {
    Machine smaller = *this;
    while (smaller.team_size > 1 && !fits(smaller.team_size, bytes_for(smaller.team_size), resident))
      smaller.team_size /= 2;
    return smaller;
  }
};

namespace backend {
STIVA_API Machine machine(const DeviceExec& exec);
}

template <class Exec>
Machine machine_of(const Exec& exec) {
  if constexpr (is_device<Exec>)
    return backend::machine(exec);
  else
    return {.multiprocessors = exec.concurrency()};
}

}  // namespace stiva::detail
