// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <hip/hip_runtime_api.h>

#include <Kokkos_Core.hpp>

// HIP's names for what src/backend/native uses.

#define STIVA_GPU(name) hip##name

namespace stiva::detail::gpu {

using Properties = hipDeviceProp_t;
using PointerAttributes = hipPointerAttribute_t;
inline constexpr auto pageable_access = hipDeviceAttributePageableMemoryAccess;
inline constexpr auto memory_pools = hipDeviceAttributeMemoryPoolsSupported;

inline hipStream_t stream_of(const Kokkos::HIP& exec) { return exec.hip_stream(); }
inline int device_of(const Kokkos::HIP& exec) { return exec.hip_device(); }
inline const Properties& properties_of(const Kokkos::HIP& /*exec*/) { return Kokkos::HIP::hip_device_prop(); }
inline std::size_t scratch_per_multiprocessor(const Properties& device) {
  return device.maxSharedMemoryPerMultiProcessor;
}

/// Kokkos allocates pinned memory as non-coherent, so the host may see nothing before a fence.
inline bool can_poll(const Properties& /*device*/) { return false; }

/// HIP pins the memory of a large copy in place.
inline bool stages_pageable_memory(const Properties& /*device*/) { return false; }

/// Every thread starts on device 0, at no cost.
inline bool thread_has_device() { return true; }

inline hipError_t get_capture_status(hipStream_t stream, hipStreamCaptureStatus* status) {
  return hipStreamIsCapturing(stream, status);
}

inline hipError_t get_stream_id(hipStream_t stream, unsigned long long* id) {
#if HIP_VERSION >= 70100000
  return hipStreamGetId(stream, id);
#else
  // A handle comes back only after Kokkos has ended the instance on it, which waits for its work. The handle
  // of the per-thread stream stands for a different stream in each thread.
  thread_local const char this_thread = 0;
  *id = reinterpret_cast<std::uintptr_t>(stream == hipStreamPerThread ? static_cast<const void*>(&this_thread)
                                                                      : stream);
  return hipSuccess;
#endif
}

inline int location_of(int device) { return device; }
inline hipError_t prefetch(const void* memory, std::size_t bytes, int device, hipStream_t stream) {
  return hipMemPrefetchAsync(memory, bytes, device, stream);
}

}  // namespace stiva::detail::gpu
