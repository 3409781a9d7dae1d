// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <Kokkos_Core.hpp>

#include <stiva/detail/reduce/dispatch.hpp>
#include <stiva/reduce_results.hpp>

namespace stiva {
/// Kokkos::parallel_reduce, with the same arguments and the same meaning. It hands Kokkos whatever it cannot
/// speed up. Two more forms write many results to `out`, a View or stiva::each, and do not wait:
///
/// - `parallel_reduce(label, policy, axes<1>, functor, out)`: `functor(i, j, value)` reduces into `out(i)`.
/// - `parallel_reduce(label, exec, segments(offsets), functor, out)`: `functor(s, k, value)` into `out(s)`.
///
/// An object, so that Kokkos' own unqualified calls never find it.
inline constexpr detail::reduction::ParallelReduce parallel_reduce{};

}  // namespace stiva
