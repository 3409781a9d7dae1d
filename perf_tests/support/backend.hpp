// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <type_traits>

#include <Kokkos_Core_fwd.hpp>

#include "support/compare.hpp"

namespace stiva::perf {

using Exec = Kokkos::DefaultExecutionSpace;
using HostExec = Kokkos::DefaultHostExecutionSpace;

inline constexpr bool on_gpu = !std::is_same_v<Exec, HostExec>;

/// A target that only a GPU is held to.
inline Target on_a_gpu(double bound, Target elsewhere = no_target) {
  return on_gpu ? at_least(bound) : elsewhere;
}

}  // namespace stiva::perf
