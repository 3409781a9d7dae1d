// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "autopool/symbols.hpp"

// The functions of CUDA's driver that this library replaces: the symbol, and the name, version and stream
// with which cuGetProcAddress gives it.
// clang-format off
#define STIVA_CUDA_REPLACED(X) \
  X(cuArray3DCreate_v2, "cuArray3DCreate", 3020, false) \
  X(cuArrayCreate_v2, "cuArrayCreate", 3020, false) \
  X(cuCtxEnablePeerAccess, "cuCtxEnablePeerAccess", 4000, false) \
  X(cuCtxSetLimit, "cuCtxSetLimit", 3010, false) \
  X(cuDevicePrimaryCtxRelease, "cuDevicePrimaryCtxRelease", 7000, false) \
  X(cuDevicePrimaryCtxRelease_v2, "cuDevicePrimaryCtxRelease", 11000, false) \
  X(cuDevicePrimaryCtxReset, "cuDevicePrimaryCtxReset", 7000, false) \
  X(cuDevicePrimaryCtxReset_v2, "cuDevicePrimaryCtxReset", 11000, false) \
  X(cuGetProcAddress, "cuGetProcAddress", 11030, false) \
  X(cuGetProcAddress_v2, "cuGetProcAddress", 12000, false) \
  X(cuLaunchKernel, "cuLaunchKernel", 4000, false) \
  X(cuLaunchKernelEx, "cuLaunchKernelEx", 11060, false) \
  X(cuLaunchKernelEx_ptsz, "cuLaunchKernelEx", 11060, true) \
  X(cuLaunchKernel_ptsz, "cuLaunchKernel", 7000, true) \
  X(cuMemAllocAsync, "cuMemAllocAsync", 11020, false) \
  X(cuMemAllocAsync_ptsz, "cuMemAllocAsync", 11020, true) \
  X(cuMemAllocFromPoolAsync, "cuMemAllocFromPoolAsync", 11020, false) \
  X(cuMemAllocFromPoolAsync_ptsz, "cuMemAllocFromPoolAsync", 11020, true) \
  X(cuMemAllocHost_v2, "cuMemAllocHost", 3020, false) \
  X(cuMemAllocManaged, "cuMemAllocManaged", 6000, false) \
  X(cuMemAllocPitch_v2, "cuMemAllocPitch", 3020, false) \
  X(cuMemAlloc_v2, "cuMemAlloc", 3020, false) \
  X(cuMemCreate, "cuMemCreate", 10020, false) \
  X(cuMemFreeAsync, "cuMemFreeAsync", 11020, false) \
  X(cuMemFreeAsync_ptsz, "cuMemFreeAsync", 11020, true) \
  X(cuMemFreeHost, "cuMemFreeHost", 2000, false) \
  X(cuMemFree_v2, "cuMemFree", 3020, false) \
  X(cuMemGetInfo_v2, "cuMemGetInfo", 3020, false) \
  X(cuMemHostAlloc, "cuMemHostAlloc", 2020, false) \
  X(cuMemHostRegister_v2, "cuMemHostRegister", 6050, false) \
  X(cuMipmappedArrayCreate, "cuMipmappedArrayCreate", 5000, false) \
  X(cuStreamBeginCaptureToGraph, "cuStreamBeginCaptureToGraph", 12030, false) \
  X(cuStreamBeginCaptureToGraph_ptsz, "cuStreamBeginCaptureToGraph", 12030, true) \
  X(cuStreamBeginCapture_v2, "cuStreamBeginCapture", 10010, false) \
  X(cuStreamBeginCapture_v2_ptsz, "cuStreamBeginCapture", 10010, true) \
  X(cuStreamEndCapture, "cuStreamEndCapture", 10000, false) \
  X(cuStreamEndCapture_ptsz, "cuStreamEndCapture", 10000, true)

// And those that it only calls.
#define STIVA_CUDA_CALLED(X) \
  X(cuCtxGetCurrent) \
  X(cuCtxGetDevice) \
  X(cuCtxPopCurrent_v2) \
  X(cuCtxPushCurrent_v2) \
  X(cuCtxSynchronize) \
  X(cuDeviceGetCount) \
  X(cuDeviceGetDefaultMemPool) \
  X(cuDevicePrimaryCtxGetState) \
  X(cuDevicePrimaryCtxRetain) \
  X(cuMemPoolGetAttribute) \
  X(cuMemPoolSetAttribute) \
  X(cuMemPoolTrimTo) \
  X(cuMemsetD32_v2) \
  X(cuThreadExchangeStreamCaptureMode)
// clang-format on

namespace stiva::autopool::real_cuda {

inline constexpr const char* library = "libcuda.so";

#define STIVA_DECLARE(symbol, ...) inline constinit GpuFunction symbol{library, #symbol};
STIVA_CUDA_REPLACED(STIVA_DECLARE)
STIVA_CUDA_CALLED(STIVA_DECLARE)
#undef STIVA_DECLARE

}  // namespace stiva::autopool::real_cuda
