// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "autopool/symbols.hpp"

// The functions of HIP's runtime that this library replaces.
// clang-format off
#define STIVA_HIP_REPLACED(X) \
  X(hipDeviceEnablePeerAccess) \
  X(hipDeviceReset) \
  X(hipExtMallocWithFlags) \
  X(hipFree) \
  X(hipFreeAsync) \
  X(hipFreeHost) \
  X(hipHostAlloc) \
  X(hipHostFree) \
  X(hipHostMalloc) \
  X(hipHostRegister) \
  X(hipMalloc) \
  X(hipMallocArray) \
  X(hipMallocAsync) \
  X(hipMallocFromPoolAsync) \
  X(hipMallocHost) \
  X(hipMallocManaged) \
  X(hipMallocPitch) \
  X(hipMemCreate) \
  X(hipMemGetInfo) \
  X(hipSetDevice) \
  X(hipStreamBeginCapture) \
  X(hipStreamBeginCaptureToGraph) \
  X(hipStreamBeginCapture_spt) \
  X(hipStreamEndCapture) \
  X(hipStreamEndCapture_spt)

// And those that it only calls.
#define STIVA_HIP_CALLED(X) \
  X(hipDeviceGetDefaultMemPool) \
  X(hipDeviceSynchronize) \
  X(hipGetDevice) \
  X(hipGetDeviceCount) \
  X(hipGetLastError) \
  X(hipMemPoolGetAttribute) \
  X(hipMemPoolSetAttribute) \
  X(hipMemPoolTrimTo) \
  X(hipMemsetD32) \
  X(hipPeekAtLastError) \
  X(hipThreadExchangeStreamCaptureMode)
// clang-format on

namespace stiva::autopool::real_hip {

inline constexpr const char* library = "libamdhip64.so";

#define STIVA_DECLARE(symbol) inline constinit GpuFunction symbol{library, #symbol};
STIVA_HIP_REPLACED(STIVA_DECLARE)
STIVA_HIP_CALLED(STIVA_DECLARE)
#undef STIVA_DECLARE

}  // namespace stiva::autopool::real_hip
