// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <tuple>
#include <type_traits>

#include <Kokkos_Core.hpp>

// What the types of Kokkos' execution and memory spaces tell.

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP) || defined(KOKKOS_ENABLE_SYCL)
#define STIVA_DETAIL_HAS_GPU
#endif

namespace stiva::detail {

/// The device, in a build that has one.
using DeviceExec = Kokkos::DefaultExecutionSpace;
using HostExec = Kokkos::DefaultHostExecutionSpace;

/// Kokkos enables at most one device, one parallel host back end, and Serial.
#ifdef KOKKOS_ENABLE_SERIAL
using Backends = std::tuple<DeviceExec, HostExec, Kokkos::Serial>;
#else
using Backends = std::tuple<DeviceExec, HostExec, HostExec>;
#endif

template <int Index>
using Backend = std::tuple_element_t<Index, Backends>;

template <class Exec>
constexpr int backend_index() {
  static_assert(Kokkos::is_execution_space_v<Exec>,
                "stiva: the first argument must be an execution space instance");
  return std::is_same_v<Exec, DeviceExec> ? 0 : std::is_same_v<Exec, HostExec> ? 1 : 2;
}

template <class Exec>
inline constexpr bool is_device = !Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

/// Whether a kernel is done when its launch returns.
template <class Exec>
inline constexpr bool is_synchronous = false;
#ifdef KOKKOS_ENABLE_SERIAL
template <>
inline constexpr bool is_synchronous<Kokkos::Serial> = true;
#endif
#ifdef KOKKOS_ENABLE_OPENMP
template <>
inline constexpr bool is_synchronous<Kokkos::OpenMP> = true;
#endif
#ifdef KOKKOS_ENABLE_THREADS
template <>
inline constexpr bool is_synchronous<Kokkos::Threads> = true;
#endif

/// Whether a team that has started goes on while others spin for it. Only CUDA promises that.
template <class Exec>
inline constexpr bool teams_may_wait = false;
#ifdef KOKKOS_ENABLE_CUDA
template <>
inline constexpr bool teams_may_wait<Kokkos::Cuda> = true;
#endif

#ifdef KOKKOS_HAS_SHARED_HOST_PINNED_SPACE
using PinnedSpace = Kokkos::SharedHostPinnedSpace;
#else
using PinnedSpace = Kokkos::HostSpace;
#endif
#ifdef KOKKOS_HAS_SHARED_SPACE
using SharedSpace = Kokkos::SharedSpace;
#else
using SharedSpace = Kokkos::HostSpace;
#endif
using DeviceSpace = Kokkos::DefaultExecutionSpace::memory_space;

template <class MemorySpace>
inline constexpr bool is_host_accessible =
    Kokkos::SpaceAccessibility<Kokkos::DefaultHostExecutionSpace, MemorySpace>::accessible;

/// Whether the work on an Exec can order the reuse of that memory.
template <class Exec, class MemorySpace>
inline constexpr bool can_lend =
    is_host_accessible<MemorySpace> || Kokkos::SpaceAccessibility<Exec, MemorySpace>::accessible;

/// A device's own memory, whose reuse its streams order even where the host can reach it, as on MI300A and
/// Grace Hopper. Managed memory is not, even as the default space.
template <class MemorySpace>
inline constexpr bool is_device_memory =
    !is_host_accessible<MemorySpace> || (is_device<DeviceExec> && std::is_same_v<MemorySpace, DeviceSpace> &&
                                         !std::is_same_v<MemorySpace, SharedSpace>);

/// The room in front of a managed View's data from which a kernel may read its label.
#ifdef KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK
template <class MemorySpace>
inline constexpr std::size_t view_header_bytes =
    is_device<DeviceExec> && Kokkos::SpaceAccessibility<DeviceExec, MemorySpace>::accessible ? 256 : 0;
#else
template <class MemorySpace>
inline constexpr std::size_t view_header_bytes = 0;
#endif

}  // namespace stiva::detail
