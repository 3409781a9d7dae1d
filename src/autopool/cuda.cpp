// SPDX-License-Identifier: Apache-2.0
// CUDA is intercepted at its driver, where the calls of every runtime and library meet. A runtime then sees
// only the outcome of a retry, and keeps its own record of errors.
#include <array>
#include <cstring>

#include "autopool/cuda_functions.hpp"
#include "autopool/gpu.hpp"
#include "support/immortal.hpp"

namespace stiva::autopool {
namespace {

bool has_primary_context(int device) {
  unsigned flags = 0;
  int is_active = 0;
  return real_cuda::cuDevicePrimaryCtxGetState(device, &flags, &is_active) == gpu_success && is_active != 0;
}

/// Null if the process has none on the device.
void* primary_context(int device) {
  void* context = nullptr;
  if (!has_primary_context(device) || real_cuda::cuDevicePrimaryCtxRetain(&context, device) != gpu_success)
    return nullptr;
  real_cuda::cuDevicePrimaryCtxRelease_v2(device);
  return context;
}

int current_cuda_device() {
  void* context = nullptr;
  int device = -1;
  if (real_cuda::cuCtxGetCurrent(&context) != gpu_success || context == nullptr ||
      real_cuda::cuCtxGetDevice(&device) != gpu_success)
    return -1;
  return context == primary_context(device) ? device : -1;
}

int synchronize_cuda_device(int device) {
  void* context = primary_context(device);
  if (context == nullptr) return gpu_success;
  if (const int status = real_cuda::cuCtxPushCurrent_v2(context); status != gpu_success) return status;
  const int status = real_cuda::cuCtxSynchronize();
  real_cuda::cuCtxPopCurrent_v2(&context);
  return status;
}

constexpr GpuLibrary cuda_api{
    .device_space = "Cuda",
    .pinned_space = "CudaHostPinned",
    .managed_space = "CudaUVM",
    .pinned_flags = 0x7,  // portable, mapped, write-combined
    .allocate_device = real_cuda::cuMemAlloc_v2,
    .free_device = real_cuda::cuMemFree_v2,
    .allocate_pinned = real_cuda::cuMemHostAlloc,
    .free_pinned = real_cuda::cuMemFreeHost,
    .memory_info = real_cuda::cuMemGetInfo_v2,
    .fill_words = real_cuda::cuMemsetD32_v2,
    .synchronize = real_cuda::cuCtxSynchronize,
    .count_devices = real_cuda::cuDeviceGetCount,
    .exchange_capture_mode = real_cuda::cuThreadExchangeStreamCaptureMode,
    .default_pool = real_cuda::cuDeviceGetDefaultMemPool,
    .get_pool_attribute = real_cuda::cuMemPoolGetAttribute,
    .set_pool_attribute = real_cuda::cuMemPoolSetAttribute,
    .trim_pool = real_cuda::cuMemPoolTrimTo,
    .current_device = current_cuda_device,
    .synchronize_other = synchronize_cuda_device,
    .hiding_failures = [](const std::function<int()>& attempts) { return attempts(); },
    .refuse_pointer = [] { return gpu_invalid_value; },
};

/// The last release of a primary context resets the device.
int after_release(int device, int status) {
  if (status == gpu_success && !has_primary_context(device)) cuda().forget(device);
  return status;
}

/// A launch loads the kernel and grows the threads' local memory, so it can run out. Until it does, this adds
/// only a comparison.
template <class... Arguments>
int launch(GpuFunction& function, Arguments... arguments) {
  const int status = function(arguments...);
  if (status != gpu_out_of_memory) [[likely]]
    return status;
  return cuda().retry_if_out_of_memory([&] { return function(arguments...); });
}

constinit std::atomic<bool> has_replaced = false;

/// One name stands for functions of several versions. A function is replaced only if it is the one that the
/// driver gives for the version whose parameters are known here.
template <class LookUp>
int replace(const char* name, void** function, int status, LookUp look_up) {
  if (status != gpu_success || name == nullptr || function == nullptr || *function == nullptr) return status;
  constexpr std::uint64_t legacy_stream = 1;
  constexpr std::uint64_t per_thread_stream = 2;
  for (const Replacement& replacement : cuda_replacements()) {
    if (std::strcmp(replacement.base_name, name) != 0) continue;
    void* known = nullptr;
    look_up(name, &known, replacement.version, replacement.is_per_thread ? per_thread_stream : legacy_stream);
    if (known != *function || replacement.original->address() == nullptr) continue;
    *function = replacement.function;
    has_replaced = true;
    break;
  }
  return status;
}

}  // namespace

Gpu& cuda() {
  static detail::Immortal<Gpu> gpu(cuda_api);
  return *gpu;
}

bool has_missed_cuda() {
  if (has_replaced || cuda().has_been_called() || !is_loaded(real_cuda::library)) return false;
  int devices = 0;
  return real_cuda::cuDeviceGetCount(&devices) != gpu_not_initialized;
}

STIVA_AUTOPOOL_EXPORT int cuMemAlloc_v2(void** memory, std::size_t bytes) {
  return cuda().allocate("cuMemAlloc", MemoryKind::Device, 0, memory, bytes,
                         [&] { return real_cuda::cuMemAlloc_v2(memory, bytes); });
}

STIVA_AUTOPOOL_EXPORT int cuMemHostAlloc(void** memory, std::size_t bytes, unsigned flags) {
  return cuda().allocate("cuMemHostAlloc", MemoryKind::Pinned, flags, memory, bytes,
                         [&] { return real_cuda::cuMemHostAlloc(memory, bytes, flags); });
}

STIVA_AUTOPOOL_EXPORT int cuMemAllocHost_v2(void** memory, std::size_t bytes) {
  return cuda().allocate("cuMemAllocHost", MemoryKind::Pinned, 0, memory, bytes,
                         [&] { return real_cuda::cuMemAllocHost_v2(memory, bytes); });
}

STIVA_AUTOPOOL_EXPORT int cuMemFree_v2(void* memory) {
  return cuda().free("cuMemFree", MemoryKind::Device, memory,
                     [&] { return real_cuda::cuMemFree_v2(memory); });
}

STIVA_AUTOPOOL_EXPORT int cuMemFreeHost(void* memory) {
  return cuda().free("cuMemFreeHost", MemoryKind::Pinned, memory,
                     [&] { return real_cuda::cuMemFreeHost(memory); });
}

STIVA_AUTOPOOL_EXPORT int cuMemGetInfo_v2(std::size_t* free_bytes, std::size_t* total_bytes) {
  return cuda().memory_info(free_bytes, [&] { return real_cuda::cuMemGetInfo_v2(free_bytes, total_bytes); });
}

STIVA_AUTOPOOL_EXPORT int cuMemAllocManaged(void** memory, std::size_t bytes, unsigned flags) {
  return cuda().allocate_uncached("cuMemAllocManaged", MemoryKind::Managed, memory, bytes,
                                  [&] { return real_cuda::cuMemAllocManaged(memory, bytes, flags); });
}

STIVA_AUTOPOOL_EXPORT int cuMemAllocPitch_v2(void** memory, std::size_t* pitch, std::size_t width,
                                             std::size_t height, unsigned element) {
  return cuda().allocate_uncached("cuMemAllocPitch", MemoryKind::Device, memory, width * height, [&] {
    return real_cuda::cuMemAllocPitch_v2(memory, pitch, width, height, element);
  });
}

STIVA_AUTOPOOL_EXPORT int cuMemAllocAsync(void** memory, std::size_t bytes, void* stream) {
  return cuda().allocate_uncached("cuMemAllocAsync", MemoryKind::StreamOrdered, memory, bytes,
                                  [&] { return real_cuda::cuMemAllocAsync(memory, bytes, stream); });
}

STIVA_AUTOPOOL_EXPORT int cuMemAllocFromPoolAsync(void** memory, std::size_t bytes, void* pool,
                                                  void* stream) {
  return cuda().allocate_uncached("cuMemAllocFromPoolAsync", MemoryKind::StreamOrdered, memory, bytes, [&] {
    return real_cuda::cuMemAllocFromPoolAsync(memory, bytes, pool, stream);
  });
}

STIVA_AUTOPOOL_EXPORT int cuMemFreeAsync(void* memory, void* stream) {
  return cuda().free("cuMemFreeAsync", MemoryKind::StreamOrdered, memory,
                     [&] { return real_cuda::cuMemFreeAsync(memory, stream); });
}

STIVA_AUTOPOOL_EXPORT int cuMemAllocAsync_ptsz(void** memory, std::size_t bytes, void* stream) {
  return cuda().allocate_uncached("cuMemAllocAsync", MemoryKind::StreamOrdered, memory, bytes,
                                  [&] { return real_cuda::cuMemAllocAsync_ptsz(memory, bytes, stream); });
}

STIVA_AUTOPOOL_EXPORT int cuMemAllocFromPoolAsync_ptsz(void** memory, std::size_t bytes, void* pool,
                                                       void* stream) {
  return cuda().allocate_uncached("cuMemAllocFromPoolAsync", MemoryKind::StreamOrdered, memory, bytes, [&] {
    return real_cuda::cuMemAllocFromPoolAsync_ptsz(memory, bytes, pool, stream);
  });
}

STIVA_AUTOPOOL_EXPORT int cuMemFreeAsync_ptsz(void* memory, void* stream) {
  return cuda().free("cuMemFreeAsync", MemoryKind::StreamOrdered, memory,
                     [&] { return real_cuda::cuMemFreeAsync_ptsz(memory, stream); });
}

STIVA_AUTOPOOL_EXPORT int cuMemCreate(void* handle, std::size_t bytes, const void* properties,
                                      std::uint64_t flags) {
  return cuda().allocate_uncached("cuMemCreate", MemoryKind::Device, nullptr, bytes,
                                  [&] { return real_cuda::cuMemCreate(handle, bytes, properties, flags); });
}

STIVA_AUTOPOOL_EXPORT int cuMemHostRegister_v2(void* memory, std::size_t bytes, unsigned flags) {
  return cuda().retry_if_out_of_memory([&] { return real_cuda::cuMemHostRegister_v2(memory, bytes, flags); });
}

STIVA_AUTOPOOL_EXPORT int cuArrayCreate_v2(void* array, const void* shape) {
  return cuda().retry_if_out_of_memory([&] { return real_cuda::cuArrayCreate_v2(array, shape); });
}

STIVA_AUTOPOOL_EXPORT int cuArray3DCreate_v2(void* array, const void* shape) {
  return cuda().retry_if_out_of_memory([&] { return real_cuda::cuArray3DCreate_v2(array, shape); });
}

STIVA_AUTOPOOL_EXPORT int cuMipmappedArrayCreate(void* array, const void* shape, unsigned levels) {
  return cuda().retry_if_out_of_memory(
      [&] { return real_cuda::cuMipmappedArrayCreate(array, shape, levels); });
}

STIVA_AUTOPOOL_EXPORT int cuLaunchKernel(void* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                         unsigned block_x, unsigned block_y, unsigned block_z,
                                         unsigned shared_bytes, void* stream, void** parameters,
                                         void** extra) {
  return launch(real_cuda::cuLaunchKernel, kernel, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                shared_bytes, stream, parameters, extra);
}

STIVA_AUTOPOOL_EXPORT int cuLaunchKernelEx(const void* shape, void* kernel, void** parameters, void** extra) {
  return launch(real_cuda::cuLaunchKernelEx, shape, kernel, parameters, extra);
}

STIVA_AUTOPOOL_EXPORT int cuLaunchKernel_ptsz(void* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                              unsigned block_x, unsigned block_y, unsigned block_z,
                                              unsigned shared_bytes, void* stream, void** parameters,
                                              void** extra) {
  return launch(real_cuda::cuLaunchKernel_ptsz, kernel, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                shared_bytes, stream, parameters, extra);
}

STIVA_AUTOPOOL_EXPORT int cuLaunchKernelEx_ptsz(const void* shape, void* kernel, void** parameters,
                                                void** extra) {
  return launch(real_cuda::cuLaunchKernelEx_ptsz, shape, kernel, parameters, extra);
}

STIVA_AUTOPOOL_EXPORT int cuCtxSetLimit(int limit, std::size_t value) {
  return cuda().retry_if_out_of_memory([&] { return real_cuda::cuCtxSetLimit(limit, value); });
}

STIVA_AUTOPOOL_EXPORT int cuStreamBeginCapture_v2(void* stream, int mode) {
  return cuda().begin_capture([&] { return real_cuda::cuStreamBeginCapture_v2(stream, mode); });
}

STIVA_AUTOPOOL_EXPORT int cuStreamBeginCaptureToGraph(void* stream, void* graph, const void* nodes,
                                                      const void* edges, std::size_t count, int mode) {
  return cuda().begin_capture(
      [&] { return real_cuda::cuStreamBeginCaptureToGraph(stream, graph, nodes, edges, count, mode); });
}

STIVA_AUTOPOOL_EXPORT int cuStreamEndCapture(void* stream, void* graph) {
  return cuda().end_capture([&] { return real_cuda::cuStreamEndCapture(stream, graph); });
}

STIVA_AUTOPOOL_EXPORT int cuStreamBeginCapture_v2_ptsz(void* stream, int mode) {
  return cuda().begin_capture([&] { return real_cuda::cuStreamBeginCapture_v2_ptsz(stream, mode); });
}

STIVA_AUTOPOOL_EXPORT int cuStreamBeginCaptureToGraph_ptsz(void* stream, void* graph, const void* nodes,
                                                           const void* edges, std::size_t count, int mode) {
  return cuda().begin_capture(
      [&] { return real_cuda::cuStreamBeginCaptureToGraph_ptsz(stream, graph, nodes, edges, count, mode); });
}

STIVA_AUTOPOOL_EXPORT int cuStreamEndCapture_ptsz(void* stream, void* graph) {
  return cuda().end_capture([&] { return real_cuda::cuStreamEndCapture_ptsz(stream, graph); });
}

STIVA_AUTOPOOL_EXPORT int cuCtxEnablePeerAccess(void* peer, unsigned flags) {
  return cuda().enable_peer_access([&] { return real_cuda::cuCtxEnablePeerAccess(peer, flags); });
}

STIVA_AUTOPOOL_EXPORT int cuDevicePrimaryCtxReset(int device) {
  return cuda().reset(device, [&] { return real_cuda::cuDevicePrimaryCtxReset(device); });
}

STIVA_AUTOPOOL_EXPORT int cuDevicePrimaryCtxReset_v2(int device) {
  return cuda().reset(device, [&] { return real_cuda::cuDevicePrimaryCtxReset_v2(device); });
}

STIVA_AUTOPOOL_EXPORT int cuDevicePrimaryCtxRelease(int device) {
  return after_release(device, real_cuda::cuDevicePrimaryCtxRelease(device));
}

STIVA_AUTOPOOL_EXPORT int cuDevicePrimaryCtxRelease_v2(int device) {
  return after_release(device, real_cuda::cuDevicePrimaryCtxRelease_v2(device));
}

STIVA_AUTOPOOL_EXPORT int cuGetProcAddress(const char* name, void** function, int version,
                                           std::uint64_t flags) {
  const auto look_up = [](const char* base_name, void** found, int of_version, std::uint64_t with_flags) {
    return real_cuda::cuGetProcAddress(base_name, found, of_version, with_flags);
  };
  return replace(name, function, look_up(name, function, version, flags), look_up);
}

STIVA_AUTOPOOL_EXPORT int cuGetProcAddress_v2(const char* name, void** function, int version,
                                              std::uint64_t flags, int* outcome) {
  const auto look_up = [](const char* base_name, void** found, int of_version, std::uint64_t with_flags) {
    int ignored = 0;
    return real_cuda::cuGetProcAddress_v2(base_name, found, of_version, with_flags, &ignored);
  };
  return replace(name, function, real_cuda::cuGetProcAddress_v2(name, function, version, flags, outcome),
                 look_up);
}

std::span<const Replacement> cuda_replacements() {
#define STIVA_LIST(symbol, ...) Replacement{&real_cuda::symbol, reinterpret_cast<void*>(symbol), __VA_ARGS__},
  static const std::array replacements{STIVA_CUDA_REPLACED(STIVA_LIST)};
#undef STIVA_LIST
  return replacements;
}

}  // namespace stiva::autopool
