// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <Kokkos_Core.hpp>

#include <stiva/detail/scan/dispatch.hpp>

namespace stiva {
/// Kokkos::parallel_scan, with the same arguments and the same meaning, and faster on a GPU. A join need not
/// commute, and each run gives the same bits. An object, so that Kokkos' own unqualified calls never find it.
inline constexpr detail::scanning::ParallelScan parallel_scan{};

}  // namespace stiva
