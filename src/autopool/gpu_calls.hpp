// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>

// All that autopool knows of CUDA's driver and HIP's runtime, so that it builds without their headers.
// scripts/check_autopool.sh holds it to those. Every function returns a status; handles and device
// addresses are void*.
namespace stiva::autopool {

// CUDA and HIP agree on these numbers.
inline constexpr int gpu_success = 0;
inline constexpr int gpu_invalid_value = 1;
inline constexpr int gpu_out_of_memory = 2;
inline constexpr int gpu_not_initialized = 3;
inline constexpr int gpu_not_found = 500;
inline constexpr int gpu_capture_invalidated = 901;
inline constexpr int gpu_capture_unjoined = 904;
inline constexpr int relaxed_capture_mode = 2;
inline constexpr int pool_release_threshold = 4;
inline constexpr int pool_reserved_bytes = 5;
inline constexpr int pool_used_bytes = 7;
inline constexpr int pointer_buffer_id = 7;

inline constexpr unsigned cuda_pinned_flags = 0x7;        // portable, mapped, write-combined
inline constexpr unsigned hip_pinned_flags = 0xC0000007;  // and coherent, non-coherent
inline constexpr std::uint64_t cuda_legacy_stream = 1;    // flags of cuGetProcAddress
inline constexpr std::uint64_t cuda_per_thread_stream = 2;

}  // namespace stiva::autopool

// clang-format off

// The functions that autopool calls: X(its name for them, CUDA's, HIP's, parameters).
#define STIVA_GPU_FUNCTIONS(X) \
  X(allocate_device, cuMemAlloc_v2, hipMalloc, (void**, size_t)) \
  X(free_device, cuMemFree_v2, hipFree, (void*)) \
  X(allocate_pinned, cuMemHostAlloc, hipHostMalloc, (void**, size_t, unsigned)) \
  X(free_pinned, cuMemFreeHost, hipHostFree, (void*)) \
  X(memory_info, cuMemGetInfo_v2, hipMemGetInfo, (size_t*, size_t*)) \
  X(pointer_attribute, cuPointerGetAttribute, hipPointerGetAttribute, (void*, int, void*)) \
  X(fill_words, cuMemsetD32_v2, hipMemsetD32, (void*, unsigned, size_t)) \
  X(synchronize, cuCtxSynchronize, hipDeviceSynchronize, ()) \
  X(get_device, cuCtxGetDevice, hipGetDevice, (int*)) \
  X(count_devices, cuDeviceGetCount, hipGetDeviceCount, (int*)) \
  X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode, (int*)) \
  X(default_pool, cuDeviceGetDefaultMemPool, hipDeviceGetDefaultMemPool, (void**, int)) \
  X(get_pool_attribute, cuMemPoolGetAttribute, hipMemPoolGetAttribute, (void*, int, void*)) \
  X(set_pool_attribute, cuMemPoolSetAttribute, hipMemPoolSetAttribute, (void*, int, void*)) \
  X(trim_pool, cuMemPoolTrimTo, hipMemPoolTrimTo, (void*, size_t))

// And those that only one of the two has: (symbol, parameters).
#define STIVA_VENDOR_FUNCTIONS(CUDA, HIP) \
  CUDA(cuCtxGetCurrent, (void**)) \
  CUDA(cuCtxPushCurrent_v2, (void*)) \
  CUDA(cuCtxPopCurrent_v2, (void**)) \
  CUDA(cuDevicePrimaryCtxGetState, (int, unsigned*, int*)) \
  CUDA(cuDevicePrimaryCtxRetain, (void**, int)) \
  CUDA(cuDevicePrimaryCtxRelease_v2, (int)) \
  HIP(hipSetDevice, (int)) \
  HIP(hipPeekAtLastError, ()) \
  HIP(hipGetLastError, ())

// The functions that autopool wraps. Each row ends in the parameters, their names, and what the wrapper
// returns, given the vendor's Gpu `gpu` and the program's GpuCall `call`. A row of CUDA's starts with the name
// for cuGetProcAddress, the symbol's two suffixes, and the version that has these parameters.
#define STIVA_WRAPPED_CALLS(CUDA, HIP) \
  /* Cached */ \
  CUDA(cuMemAlloc, _v2, , 3020, (void** p, size_t n), (p, n), gpu.allocate(call, Device, p, n)) \
  HIP(hipMalloc, (void** p, size_t n), (p, n), gpu.allocate(call, Device, p, n)) \
  CUDA(cuMemAllocHost, _v2, , 3020, (void** p, size_t n), (p, n), gpu.allocate(call, Pinned, p, n)) \
  CUDA(cuMemHostAlloc, , , 2020, (void** p, size_t n, unsigned f), (p, n, f), gpu.allocate(call, Pinned, p, n, f)) \
  HIP(hipHostMalloc, (void** p, size_t n, unsigned f), (p, n, f), gpu.allocate(call, Pinned, p, n, f)) \
  CUDA(cuMemFree, _v2, , 3020, (void* p), (p), gpu.free(call, Device, p)) \
  HIP(hipFree, (void* p), (p), gpu.free(call, Device, p)) \
  CUDA(cuMemFreeHost, , , 2000, (void* p), (p), gpu.free(call, Pinned, p)) \
  HIP(hipHostFree, (void* p), (p), gpu.free(call, Pinned, p)) \
  HIP(hipFreeHost, (void* p), (p), gpu.free(call, Pinned, p)) \
  CUDA(cuMemGetInfo, _v2, , 3020, (size_t* f, size_t* t), (f, t), gpu.memory_info(call, f)) \
  HIP(hipMemGetInfo, (size_t* f, size_t* t), (f, t), gpu.memory_info(call, f)) \
  /* Timed and counted, but left to the driver */ \
  CUDA(cuMemAllocManaged, , , 6000, (void** p, size_t n, unsigned f), (p, n, f), \
       gpu.allocate_uncached(call, Managed, p, n)) \
  HIP(hipMallocManaged, (void** p, size_t n, unsigned f), (p, n, f), gpu.allocate_uncached(call, Managed, p, n)) \
  HIP(hipExtMallocWithFlags, (void** p, size_t n, unsigned f), (p, n, f), gpu.allocate_uncached(call, Device, p, n)) \
  HIP(hipHostAlloc, (void** p, size_t n, unsigned f), (p, n, f), gpu.allocate_uncached(call, Pinned, p, n)) \
  HIP(hipMallocHost, (void** p, size_t n), (p, n), gpu.allocate_uncached(call, Pinned, p, n)) \
  CUDA(cuMemAllocPitch, _v2, , 3020, (void** p, size_t* pitch, size_t w, size_t h, unsigned e), (p, pitch, w, h, e), \
       gpu.allocate_uncached(call, Device, p, w * h)) \
  HIP(hipMallocPitch, (void** p, size_t* pitch, size_t w, size_t h), (p, pitch, w, h), \
      gpu.allocate_uncached(call, Device, p, w * h)) \
  CUDA(cuMemCreate, , , 10020, (void* h, size_t n, const void* a, uint64_t f), (h, n, a, f), \
       gpu.allocate_uncached(call, Device, nullptr, n)) \
  HIP(hipMemCreate, (void* h, size_t n, const void* a, uint64_t f), (h, n, a, f), \
      gpu.allocate_uncached(call, Device, nullptr, n)) \
  STIVA_ON_STREAMS(CUDA, cuMemAllocAsync, , 11020, (void** p, size_t n, void* s), (p, n, s), \
                   gpu.allocate_uncached(call, StreamOrdered, p, n)) \
  HIP(hipMallocAsync, (void** p, size_t n, void* s), (p, n, s), gpu.allocate_uncached(call, StreamOrdered, p, n)) \
  STIVA_ON_STREAMS(CUDA, cuMemAllocFromPoolAsync, , 11020, (void** p, size_t n, void* pool, void* s), \
                   (p, n, pool, s), gpu.allocate_uncached(call, StreamOrdered, p, n)) \
  HIP(hipMallocFromPoolAsync, (void** p, size_t n, void* pool, void* s), (p, n, pool, s), \
      gpu.allocate_uncached(call, StreamOrdered, p, n)) \
  STIVA_ON_STREAMS(CUDA, cuMemFreeAsync, , 11020, (void* p, void* s), (p, s), gpu.free(call, StreamOrdered, p)) \
  HIP(hipFreeAsync, (void* p, void* s), (p, s), gpu.free(call, StreamOrdered, p)) \
  /* Tried again if they run out of memory */ \
  CUDA(cuMemHostRegister, _v2, , 6050, (void* p, size_t n, unsigned f), (p, n, f), gpu.retry(call)) \
  HIP(hipHostRegister, (void* p, size_t n, unsigned f), (p, n, f), gpu.retry(call)) \
  CUDA(cuArrayCreate, _v2, , 3020, (void* a, const void* d), (a, d), gpu.retry(call)) \
  CUDA(cuArray3DCreate, _v2, , 3020, (void* a, const void* d), (a, d), gpu.retry(call)) \
  CUDA(cuMipmappedArrayCreate, , , 5000, (void* a, const void* d, unsigned n), (a, d, n), gpu.retry(call)) \
  HIP(hipMallocArray, (void* a, const void* d, size_t w, size_t h, unsigned f), (a, d, w, h, f), gpu.retry(call)) \
  CUDA(cuCtxSetLimit, , , 3010, (int limit, size_t n), (limit, n), gpu.retry(call)) \
  CUDA(cuCtxEnablePeerAccess, , , 4000, (void* peer, unsigned f), (peer, f), gpu.enable_peer_access(call)) \
  HIP(hipDeviceEnablePeerAccess, (int peer, unsigned f), (peer, f), gpu.enable_peer_access(call)) \
  CUDA(cuLaunchKernel, , , 4000, STIVA_LAUNCH_PARAMETERS, (k, gx, gy, gz, bx, by, bz, n, s, a, b), gpu.launch(call)) \
  CUDA(cuLaunchKernel, , _ptsz, 7000, STIVA_LAUNCH_PARAMETERS, (k, gx, gy, gz, bx, by, bz, n, s, a, b), \
       gpu.launch(call)) \
  STIVA_ON_STREAMS(CUDA, cuLaunchKernelEx, , 11060, (const void* c, void* k, void** a, void** b), (c, k, a, b), \
                   gpu.launch(call)) \
  /* Graph capture */ \
  STIVA_ON_STREAMS(CUDA, cuStreamBeginCapture, _v2, 10010, (void* s, int m), (s, m), gpu.begin_capture(call)) \
  HIP(hipStreamBeginCapture, (void* s, int m), (s, m), gpu.begin_capture(call)) \
  HIP(hipStreamBeginCapture_spt, (void* s, int m), (s, m), gpu.begin_capture(call)) \
  STIVA_ON_STREAMS(CUDA, cuStreamBeginCaptureToGraph, , 12030, STIVA_CAPTURE_PARAMETERS, (s, g, a, b, n, m), \
                   gpu.begin_capture(call)) \
  HIP(hipStreamBeginCaptureToGraph, STIVA_CAPTURE_PARAMETERS, (s, g, a, b, n, m), gpu.begin_capture(call)) \
  STIVA_ON_STREAMS(CUDA, cuStreamEndCapture, , 10000, (void* s, void* g), (s, g), gpu.end_capture(call)) \
  HIP(hipStreamEndCapture, (void* s, void* g), (s, g), gpu.end_capture(call)) \
  HIP(hipStreamEndCapture_spt, (void* s, void* g), (s, g), gpu.end_capture(call)) \
  /* Resets */ \
  CUDA(cuDevicePrimaryCtxReset, , , 7000, (int d), (d), gpu.reset(call, d)) \
  CUDA(cuDevicePrimaryCtxReset, _v2, , 11000, (int d), (d), gpu.reset(call, d)) \
  HIP(hipDeviceReset, (), (), gpu.reset(call, gpu.library().current_device())) \
  CUDA(cuDevicePrimaryCtxRelease, , , 7000, (int d), (d), gpu.release_context(call, d)) \
  CUDA(cuDevicePrimaryCtxRelease, _v2, , 11000, (int d), (d), gpu.release_context(call, d)) \
  /* How the CUDA runtime finds all the others */ \
  CUDA(cuGetProcAddress, , , 11030, (const char* s, void** p, int v, uint64_t f), (s, p, v, f), \
       wrap_result(call, s, p)) \
  CUDA(cuGetProcAddress, _v2, , 12000, (const char* s, void** p, int v, uint64_t f, int* r), (s, p, v, f, r), \
       wrap_result(call, s, p))

// A function, and its twin for which the null stream is the thread's own.
#define STIVA_ON_STREAMS(CUDA, name, suffix, ...) CUDA(name, suffix, , __VA_ARGS__) CUDA(name, suffix, _ptsz, __VA_ARGS__)
#define STIVA_LAUNCH_PARAMETERS \
  (void* k, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned n, void* s, \
   void** a, void** b)
#define STIVA_CAPTURE_PARAMETERS (void* s, void* g, const void* a, const void* b, size_t n, int m)

// clang-format on
