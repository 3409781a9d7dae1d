// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>

#include <stiva/errors.hpp>

namespace stiva {

enum class MemoryKind {
  Unregistered,  ///< ordinary host memory, of which no device driver knows
  Host,          ///< pinned host memory
  Device,
  Managed,  ///< migrates between host and device
  Unknown,  ///< a GPU build on the portable path cannot ask
};

enum class Accessibility { Unknown, No, Yes };

/// What the device driver says of the memory behind a pointer.
STIVA_API MemoryKind memory_kind(const void* pointer);

namespace detail {

STIVA_API Accessibility accessibility_from_host(const void* pointer);
#ifdef STIVA_NATIVE_CUDA
STIVA_API Accessibility accessibility_from_device(int device, const void* pointer);
#endif

/// A View's name in a message. Scratch and buffers are unmanaged Views, so only the pool knows their labels.
STIVA_API std::string describe_view(std::string_view label, const void* data);

[[noreturn]] STIVA_API void throw_inaccessible(std::string_view caller, std::string_view execution_space,
                                               const void* pointer, std::string_view label);

}  // namespace detail
}  // namespace stiva
