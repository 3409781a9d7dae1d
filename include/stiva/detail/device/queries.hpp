// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <stiva/errors.hpp>

namespace stiva {

/// A figure that cannot be known is empty.
struct DeviceInfo {
  std::string name;
  int id = 0;
  std::optional<std::size_t> free_bytes;
  std::optional<std::size_t> total_bytes;
};

/// The devices that this process can use; in a build with none, the host. Only the one that Kokkos uses has
/// its free bytes, because asking another would take memory on it.
STIVA_API std::vector<DeviceInfo> devices();

/// How managed memory will be used.
enum class Advice {
  Default,       ///< takes earlier advice back
  MostlyRead,    ///< each reader keeps a copy
  PreferHost,    ///< the pages stay on the host
  PreferDevice,  ///< the pages stay on the device that Kokkos uses
};

namespace detail {

STIVA_API DeviceInfo host_info();

}  // namespace detail
}  // namespace stiva
