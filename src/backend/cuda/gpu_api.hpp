// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <Kokkos_Core.hpp>

// CUDA's names for what src/backend/native uses.

#define STIVA_GPU(name) cuda##name

namespace stiva::detail::gpu {

using Properties = cudaDeviceProp;
using PointerAttributes = cudaPointerAttributes;
inline constexpr auto pageable_access = cudaDevAttrPageableMemoryAccess;
inline constexpr auto memory_pools = cudaDevAttrMemoryPoolsSupported;

inline cudaStream_t stream_of(const Kokkos::Cuda& exec) { return exec.cuda_stream(); }
inline int device_of(const Kokkos::Cuda& exec) { return exec.cuda_device(); }
inline const Properties& properties_of(const Kokkos::Cuda& exec) { return exec.cuda_device_prop(); }
inline std::size_t scratch_per_multiprocessor(const Properties& device) {
  return device.sharedMemPerMultiprocessor;
}

/// Without this property, the host faults if it touches shared memory while a kernel is still winding down.
inline bool can_poll(const Properties& device) { return device.concurrentManagedAccess != 0; }

/// Not where the device shares the host's page tables, as on Grace Hopper.
inline bool stages_pageable_memory(const Properties& device) {
  return device.pageableMemoryAccessUsesHostPageTables == 0;
}

/// Asks the driver, because the runtime would answer by making a context on device 0.
inline bool thread_has_device() {
  CUcontext context = nullptr;
  return cuCtxGetCurrent(&context) == CUDA_SUCCESS && context != nullptr;
}

/// Every lock asks. Threads take turns in the runtime's call, but not in the driver's.
inline cudaError_t get_capture_status(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  CUstreamCaptureStatus answer = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult result = cuStreamIsCapturing(stream, &answer);
  *status =
      answer == CU_STREAM_CAPTURE_STATUS_NONE ? cudaStreamCaptureStatusNone : cudaStreamCaptureStatusActive;
  if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) return cudaErrorStreamCaptureImplicit;
  // After a reset, or in a thread with no context, only the runtime knows what to do.
  return result == CUDA_SUCCESS ? cudaSuccess : cudaStreamIsCapturing(stream, status);
}

inline cudaError_t get_stream_id(cudaStream_t stream, unsigned long long* id) {
  return cudaStreamGetId(stream, id);
}

// CUDA 13 names a place by a struct, and earlier versions by a device number.
#if CUDART_VERSION >= 13000
inline cudaMemLocation location_of(int device) {
  cudaMemLocation location{};
  location.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  location.id = device == cudaCpuDeviceId ? 0 : device;
  return location;
}
inline cudaError_t prefetch(const void* memory, std::size_t bytes, int device, cudaStream_t stream) {
  return cudaMemPrefetchAsync(memory, bytes, location_of(device), 0, stream);
}
#else
inline int location_of(int device) { return device; }
inline cudaError_t prefetch(const void* memory, std::size_t bytes, int device, cudaStream_t stream) {
  return cudaMemPrefetchAsync(memory, bytes, device, stream);
}
#endif

}  // namespace stiva::detail::gpu
