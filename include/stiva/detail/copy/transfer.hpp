// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include <stiva/detail/backend/traits.hpp>
#include <stiva/errors.hpp>

// Contiguous copies between the device and HostSpace, where Stiva has a faster way than the driver's.

namespace stiva::detail::copying {

/// Up to this, the bytes go to pinned memory, where the host polls for them.
inline constexpr std::int64_t max_polled_bytes = 8 << 10;
/// From this on, several threads copy the bytes through pinned memory.
inline constexpr std::int64_t min_staged_bytes = 2 << 20;

/// Each copies after the instance's earlier work, and waits. Or it returns false, and the copy is still to
/// do.
STIVA_API bool try_download(const DeviceExec& exec, void* to, const void* from, std::int64_t bytes);
STIVA_API bool try_upload(const DeviceExec& exec, void* to, const void* from, std::int64_t bytes);

}  // namespace stiva::detail::copying
