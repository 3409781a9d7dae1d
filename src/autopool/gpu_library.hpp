// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "autopool/symbols.hpp"

namespace stiva::autopool {

// CUDA and HIP agree on these numbers.
inline constexpr int gpu_success = 0;
inline constexpr int gpu_invalid_value = 1;
inline constexpr int gpu_out_of_memory = 2;
inline constexpr int gpu_not_initialized = 3;
inline constexpr int gpu_capture_invalidated = 901;
inline constexpr int gpu_capture_unjoined = 904;
inline constexpr int relaxed_capture_mode = 2;
inline constexpr int pool_release_threshold = 4;
inline constexpr int pool_reserved_bytes = 5;
inline constexpr int pool_used_bytes = 7;

/// What the cache needs of CUDA's driver or of HIP's runtime. The functions have the same parameters in both.
struct GpuLibrary {
  const char* device_space;
  const char* pinned_space;
  const char* managed_space;
  /// The flags of pinned memory that are understood.
  unsigned pinned_flags;

  GpuFunction& allocate_device;  ///< (void**, size_t)
  GpuFunction& free_device;
  GpuFunction& allocate_pinned;  ///< (void**, size_t, unsigned flags)
  GpuFunction& free_pinned;
  GpuFunction& memory_info;  ///< (size_t* free, size_t* total)
  GpuFunction& fill_words;   ///< (void*, unsigned word, size_t count)
  GpuFunction& synchronize;  ///< the current device
  GpuFunction& count_devices;
  GpuFunction& exchange_capture_mode;
  GpuFunction& default_pool;  ///< (pool*, int device)
  GpuFunction& get_pool_attribute;
  GpuFunction& set_pool_attribute;
  GpuFunction& trim_pool;

  /// The thread's device, or -1 if it has none or works in a context that is not the device's primary one.
  int (*current_device)();
  /// Waits for a device that is not current, and makes no context on one that the process does not use.
  int (*synchronize_other)(int device);
  /// Runs `attempts`, which ends with a status. If that is success, the thread's last error is as it was
  /// before.
  int (*hiding_failures)(const std::function<int()>& attempts);
  /// Fails as a free of an invalid pointer does.
  int (*refuse_pointer)();
};

}  // namespace stiva::autopool
