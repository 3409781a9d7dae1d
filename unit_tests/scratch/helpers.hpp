// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include <stiva/buffer.hpp>
#include <stiva/scratch.hpp>
#include <stiva/usage.hpp>

#include "support/streams.hpp"
#include "support/tools_log.hpp"
#include "support/views.hpp"

namespace stiva::test {

inline constexpr std::size_t MiB = 1 << 20;

/// data[i] = first + i * step
template <class Exec, class T>
void count_up(const Exec& exec, T* data, std::size_t count, T first, T step) {
  Kokkos::parallel_for(
      "count up", Kokkos::RangePolicy<Exec>(exec, 0, count),
      KOKKOS_LAMBDA(std::size_t i) { data[i] = first + static_cast<T>(i) * step; });
}

/// Adds to *total without waiting.
template <class Exec>
void add_up(const Exec& exec, const int* data, std::size_t count, int* total) {
  Kokkos::parallel_for(
      "add up", Kokkos::RangePolicy<Exec>(exec, 0, count),
      KOKKOS_LAMBDA(std::size_t i) { Kokkos::atomic_add(total, data[i]); });
}

inline std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

}  // namespace stiva::test
