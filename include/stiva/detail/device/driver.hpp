// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <memory>

#include <stiva/detail/device/queries.hpp>
#include <stiva/detail/runtime/instance.hpp>

namespace stiva {

/// Where work of several queues is ready, a device starts that of the higher priority first.
enum class Priority { High, Default, Low };

// What Stiva asks of a device. src/cuda answers on the CUDA path, and src/device/portable.cpp on any other.
namespace detail::driver {

using Instance = Kokkos::DefaultExecutionSpace;

/// An instance on a stream of its own, which lasts until finalize.
KeptInstance<Instance> create_stream(Priority priority);

STIVA_API DeviceInfo info(const Instance& exec);

/// A null `exec` is the host.
STIVA_API void prefetch(const Instance* exec, const void* memory, std::size_t bytes);
STIVA_API void advise(const void* memory, std::size_t bytes, Advice advice);

}  // namespace detail::driver
}  // namespace stiva
