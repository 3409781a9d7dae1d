// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <Kokkos_Core.hpp>

#include <stiva/detail/reduce/dispatch.hpp>
#include <stiva/reduce_results.hpp>

namespace stiva {
/// Kokkos::parallel_reduce, with the same arguments and the same meaning. It hands Kokkos the calls that it
/// cannot speed up, and STIVA_TRACE prints why. It is a function object, so that Kokkos' own unqualified
/// calls never find it, and so it takes no explicit template arguments.
///
/// Two more forms write many results to `out`, which is a View or what stiva::each returns:
///
/// - `parallel_reduce(label, policy, axes<1>, functor, out)`: `functor(i, j, value)` reduces into `out(i)`.
///   `out` has the policy's other extents in any layout, and counts from 0 wherever the policy starts.
/// - `parallel_reduce(label, exec, segments(offsets), functor, out)`: `functor(s, k, value)` reduces into
///   `out(s)`, for each `k` in `[offsets(s), offsets(s + 1))`.
///
/// These two call the functor once for each index, overwrite all of `out`, give the same bits in each run and
/// do not wait. The functor must not read `out`, and its join must commute. A value has at most 512 bytes,
/// and is not an array of run-time length.
///
/// Kokkos' loops overflow on a range that ends near the limit of its index type. Such a range runs in Stiva's
/// kernels, or goes to Kokkos with a 64-bit index. Where neither is possible the call throws
/// std::invalid_argument. That happens if it must go to Kokkos and its index has 64 bits already, if its
/// functor's class is `final`, or on a GPU for an MDRangePolicy, a stream that is being captured, or an array
/// over 512 bytes.
inline constexpr detail::reduction::ParallelReduce parallel_reduce{};

}  // namespace stiva
