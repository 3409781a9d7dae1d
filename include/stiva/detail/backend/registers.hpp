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
template <std::size_t ValueBytes>
struct RegisterFloor {
  /// With the kernel's own, that makes 64 registers, or about 36 beside a larger value.
  static constexpr int words = std::max<int>(48, ValueBytes / 4 + 26);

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
