// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

namespace stiva {

/// Where the memory of a View or buffer comes from.
enum class Allocator {
  Default,  ///< what STIVA_ALLOCATOR says, or Caching
  Caching,  ///< the pool's blocks
  Async,    ///< the driver's stream-ordered pool, which breaks CUDA IPC; Caching for memory that has none
  Direct,   ///< one allocation from Kokkos each, which is freed after a global fence
};

}  // namespace stiva
