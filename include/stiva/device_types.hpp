// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <cstddef>
#include <optional>
#include <string>

// The values that the calls of device.hpp take and give.

namespace stiva {

/// When several queues have work ready, a device starts that of the higher priority first. CUDA has nothing
/// below Default, so there Low equals it.
enum class Priority { High, Default, Low };

/// What memory_kind says of a pointer.
enum class MemoryKind {
  Unregistered,  ///< ordinary host memory, of which no device driver knows
  Host,          ///< pinned host memory
  Device,
  Managed,  ///< migrates between host and device
  Unknown,  ///< SYCL and the portable path cannot ask
};

/// Whether an instance can reach some memory.
enum class Accessibility { Unknown, No, Yes };

/// A device, or the host. On SYCL and the portable path, a device has no sizes.
struct DeviceInfo {
  std::string name;                        ///< a GPU's model, or else the back end's name, or "Host"
  int id = 0;                              ///< the runtime's number for it
  std::optional<std::size_t> free_bytes;   ///< at the time of the call
  std::optional<std::size_t> total_bytes;  ///< of its own memory
};

/// How managed memory will be used.
enum class Advice {
  Default,       ///< takes earlier advice back
  MostlyRead,    ///< each reader keeps a copy
  PreferHost,    ///< the pages stay on the host
  PreferDevice,  ///< the pages stay on the device that Kokkos uses
};

}  // namespace stiva
