// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include <stiva/detail/backend/traits.hpp>
#include <stiva/errors.hpp>

// Contiguous copies between the device and HostSpace, where Stiva has a faster way than the driver's.

namespace stiva::detail::copying {

/// A download up to this size goes to pinned memory, which the host polls in place of a fence.
inline constexpr std::int64_t max_polled_bytes = 8 << 10;
/// A transfer from this size on is staged in pinned memory by several threads.
inline constexpr std::int64_t min_staged_bytes = 2 << 20;

/// These copy after the instance's earlier work, wait, and return true. They return false if the driver would
/// be as fast, or if there is no staging memory; the caller must then make the copy.
STIVA_API bool try_download(const DeviceExec& exec, void* to, const void* from, std::int64_t bytes);
STIVA_API bool try_upload(const DeviceExec& exec, void* to, const void* from, std::int64_t bytes);

}  // namespace stiva::detail::copying
