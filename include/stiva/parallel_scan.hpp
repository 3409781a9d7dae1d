// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <Kokkos_Core.hpp>

#include <stiva/detail/scan/dispatch.hpp>

namespace stiva {
/// Kokkos::parallel_scan, with the same arguments and the same meaning, and faster on a GPU. A join need not
/// commute, and each run gives the same bits. It waits only if its total goes to the host.
///
/// Before the call with `is_final` set, the functor is called up to twice for each index, as in Kokkos. On
/// CUDA it is called once, if the value is trivially copyable and has at most 32 bytes.
///
/// Like stiva::parallel_reduce, it is a function object, and takes ranges that end at the limit of their
/// index type.
inline constexpr detail::scanning::ParallelScan parallel_scan{};

}  // namespace stiva
