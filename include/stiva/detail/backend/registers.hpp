// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstddef>

#include <Kokkos_Macros.hpp>

namespace stiva::detail {

/// Makes nvcc give a kernel a minimum number of registers.
///
/// nvcc gives a kernel the fewest that will do. Where a thread's value takes many of those, a functor that
/// gathers is left with one load in flight, at half the speed. A launch bound is no cure: it either makes
/// heavy functors spill, or lets light ones take all. So this adds a branch that needs them, and never runs.
template <std::size_t ValueBytes, int MinWords = 48>
struct RegisterFloor {
  /// With the kernel's own, that makes about 36 registers beside the value, and by default no fewer than 64.
  static constexpr int words = std::max<int>(MinWords, ValueBytes / 4 + 26);

  volatile unsigned* nowhere = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION void hold() const {
#ifdef __CUDA_ARCH__
    if (nowhere == nullptr) return;
    unsigned held[words];
    for (int i = 0; i < words; ++i) held[i] = nowhere[i];
    for (int i = 0; i < words; ++i) nowhere[i] = held[words - 1 - i];
#endif
  }
};

}  // namespace stiva::detail
