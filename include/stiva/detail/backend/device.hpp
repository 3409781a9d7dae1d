// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <vector>

#include <stiva/detail/backend/stream.hpp>
#include <stiva/device_types.hpp>

// What Stiva asks of a device, beside DeviceStream and machine(). One back end of src/backend answers.

namespace stiva::pool {
class Sanitizer;
}

namespace stiva::detail::backend {

/// Whether streams can mark a point, and tell that they are idle.
STIVA_API bool has_events();
/// Whether the vendor's runtime answers for pointers, priorities, devices and graph capture.
STIVA_API bool is_native();

/// An instance on a new stream of the same device. The stream lasts until shut_down().
DeviceExec create_instance(const DeviceExec& beside, Priority priority);
/// Ends the streams and events. Their work is done, and no instance is left on them.
void shut_down();

STIVA_API DeviceInfo host_info();
STIVA_API DeviceInfo device_info(const DeviceExec& exec);
std::vector<DeviceInfo> devices(const DeviceExec& in_use);

STIVA_API MemoryKind memory_kind(const void* pointer);
STIVA_API Accessibility accessibility(const DeviceExec& exec, const void* pointer);

// Hints, for managed memory.
STIVA_API void prefetch(const DeviceExec& exec, const void* memory, std::size_t bytes);
STIVA_API void prefetch_to_host(const void* memory, std::size_t bytes);
STIVA_API void advise(const void* memory, std::size_t bytes, Advice advice);

// The driver's stream-ordered pool of device memory.
bool has_async_pool();
/// Null when memory has run out.
void* allocate_async(const DeviceExec& exec, std::size_t bytes);
void deallocate_async(const DeviceExec& exec, void* memory);

/// The checker of device memory that the program runs under, or null.
STIVA_API pool::Sanitizer* sanitizer();

}  // namespace stiva::detail::backend
