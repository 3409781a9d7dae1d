// SPDX-License-Identifier: Apache-2.0
// HIP is intercepted at its runtime, which is a shared library.
#include <array>

#include "autopool/gpu.hpp"
#include "autopool/hip_functions.hpp"
#include "support/immortal.hpp"

namespace stiva::autopool {
namespace {

// HIP cannot say which devices a process uses, and a wait would make a queue on one that it does not.
constexpr int most_devices_noted = 64;
constinit std::atomic<std::uint64_t> used_devices = 0;

void note_use_of(int device) {
  if (device < most_devices_noted) used_devices |= std::uint64_t{1} << device;
}

int current_hip_device() {
  int device = -1;
  if (real_hip::hipGetDevice(&device) != gpu_success) return -1;
  note_use_of(device);
  return device;
}

int synchronize_hip_device(int device) {
  if (device < most_devices_noted && (used_devices >> device & 1) == 0) return gpu_success;
  const int current = current_hip_device();
  if (const int status = real_hip::hipSetDevice(device); status != gpu_success) return status;
  const int status = real_hip::hipDeviceSynchronize();
  real_hip::hipSetDevice(current);
  return status;
}

int hiding_hip_failures(const std::function<int()>& attempts) {
  const bool had_error = real_hip::hipPeekAtLastError() != gpu_success;
  const int status = attempts();
  if (status == gpu_success && !had_error) real_hip::hipGetLastError();
  return status;
}

/// The runtime itself refuses, so that it records the error.
int refuse_hip_pointer() {
  static constinit int not_allocated = 0;
  return real_hip::hipFree(&not_allocated);
}

constexpr GpuLibrary hip_api{
    .device_space = "HIP",
    .pinned_space = "HIPHostPinned",
    .managed_space = "HIPManaged",
    .pinned_flags = 0xC0000007,  // coherent, non-coherent, portable, mapped, write-combined
    .allocate_device = real_hip::hipMalloc,
    .free_device = real_hip::hipFree,
    .allocate_pinned = real_hip::hipHostMalloc,
    .free_pinned = real_hip::hipHostFree,
    .memory_info = real_hip::hipMemGetInfo,
    .fill_words = real_hip::hipMemsetD32,
    .synchronize = real_hip::hipDeviceSynchronize,
    .count_devices = real_hip::hipGetDeviceCount,
    .exchange_capture_mode = real_hip::hipThreadExchangeStreamCaptureMode,
    .default_pool = real_hip::hipDeviceGetDefaultMemPool,
    .get_pool_attribute = real_hip::hipMemPoolGetAttribute,
    .set_pool_attribute = real_hip::hipMemPoolSetAttribute,
    .trim_pool = real_hip::hipMemPoolTrimTo,
    .current_device = current_hip_device,
    .synchronize_other = synchronize_hip_device,
    .hiding_failures = hiding_hip_failures,
    .refuse_pointer = refuse_hip_pointer,
};

}  // namespace

Gpu& hip() {
  static detail::Immortal<Gpu> gpu(hip_api);
  return *gpu;
}

STIVA_AUTOPOOL_EXPORT int hipMalloc(void** memory, std::size_t bytes) {
  return hip().allocate("hipMalloc", MemoryKind::Device, 0, memory, bytes,
                        [&] { return real_hip::hipMalloc(memory, bytes); });
}

STIVA_AUTOPOOL_EXPORT int hipHostMalloc(void** memory, std::size_t bytes, unsigned flags) {
  return hip().allocate("hipHostMalloc", MemoryKind::Pinned, flags, memory, bytes,
                        [&] { return real_hip::hipHostMalloc(memory, bytes, flags); });
}

STIVA_AUTOPOOL_EXPORT int hipFree(void* memory) {
  return hip().free("hipFree", MemoryKind::Device, memory, [&] { return real_hip::hipFree(memory); });
}

STIVA_AUTOPOOL_EXPORT int hipHostFree(void* memory) {
  return hip().free("hipHostFree", MemoryKind::Pinned, memory, [&] { return real_hip::hipHostFree(memory); });
}

STIVA_AUTOPOOL_EXPORT int hipFreeHost(void* memory) {
  return hip().free("hipFreeHost", MemoryKind::Pinned, memory, [&] { return real_hip::hipFreeHost(memory); });
}

STIVA_AUTOPOOL_EXPORT int hipMemGetInfo(std::size_t* free_bytes, std::size_t* total_bytes) {
  return hip().memory_info(free_bytes, [&] { return real_hip::hipMemGetInfo(free_bytes, total_bytes); });
}

STIVA_AUTOPOOL_EXPORT int hipHostAlloc(void** memory, std::size_t bytes, unsigned flags) {
  return hip().allocate_uncached("hipHostAlloc", MemoryKind::Pinned, memory, bytes,
                                 [&] { return real_hip::hipHostAlloc(memory, bytes, flags); });
}

STIVA_AUTOPOOL_EXPORT int hipMallocHost(void** memory, std::size_t bytes) {
  return hip().allocate_uncached("hipMallocHost", MemoryKind::Pinned, memory, bytes,
                                 [&] { return real_hip::hipMallocHost(memory, bytes); });
}

STIVA_AUTOPOOL_EXPORT int hipExtMallocWithFlags(void** memory, std::size_t bytes, unsigned flags) {
  return hip().allocate_uncached("hipExtMallocWithFlags", MemoryKind::Device, memory, bytes,
                                 [&] { return real_hip::hipExtMallocWithFlags(memory, bytes, flags); });
}

STIVA_AUTOPOOL_EXPORT int hipMallocManaged(void** memory, std::size_t bytes, unsigned flags) {
  return hip().allocate_uncached("hipMallocManaged", MemoryKind::Managed, memory, bytes,
                                 [&] { return real_hip::hipMallocManaged(memory, bytes, flags); });
}

STIVA_AUTOPOOL_EXPORT int hipMallocPitch(void** memory, std::size_t* pitch, std::size_t width,
                                         std::size_t height) {
  return hip().allocate_uncached("hipMallocPitch", MemoryKind::Device, memory, width * height,
                                 [&] { return real_hip::hipMallocPitch(memory, pitch, width, height); });
}

STIVA_AUTOPOOL_EXPORT int hipMallocAsync(void** memory, std::size_t bytes, void* stream) {
  return hip().allocate_uncached("hipMallocAsync", MemoryKind::StreamOrdered, memory, bytes,
                                 [&] { return real_hip::hipMallocAsync(memory, bytes, stream); });
}

STIVA_AUTOPOOL_EXPORT int hipMallocFromPoolAsync(void** memory, std::size_t bytes, void* pool, void* stream) {
  return hip().allocate_uncached("hipMallocFromPoolAsync", MemoryKind::StreamOrdered, memory, bytes, [&] {
    return real_hip::hipMallocFromPoolAsync(memory, bytes, pool, stream);
  });
}

STIVA_AUTOPOOL_EXPORT int hipFreeAsync(void* memory, void* stream) {
  return hip().free("hipFreeAsync", MemoryKind::StreamOrdered, memory,
                    [&] { return real_hip::hipFreeAsync(memory, stream); });
}

STIVA_AUTOPOOL_EXPORT int hipMemCreate(void* handle, std::size_t bytes, const void* properties,
                                       std::uint64_t flags) {
  return hip().allocate_uncached("hipMemCreate", MemoryKind::Device, nullptr, bytes,
                                 [&] { return real_hip::hipMemCreate(handle, bytes, properties, flags); });
}

STIVA_AUTOPOOL_EXPORT int hipHostRegister(void* memory, std::size_t bytes, unsigned flags) {
  return hip().retry_if_out_of_memory([&] { return real_hip::hipHostRegister(memory, bytes, flags); });
}

STIVA_AUTOPOOL_EXPORT int hipMallocArray(void* array, const void* format, std::size_t width,
                                         std::size_t height, unsigned flags) {
  return hip().retry_if_out_of_memory(
      [&] { return real_hip::hipMallocArray(array, format, width, height, flags); });
}

STIVA_AUTOPOOL_EXPORT int hipStreamBeginCapture(void* stream, int mode) {
  return hip().begin_capture([&] { return real_hip::hipStreamBeginCapture(stream, mode); });
}

STIVA_AUTOPOOL_EXPORT int hipStreamEndCapture(void* stream, void* graph) {
  return hip().end_capture([&] { return real_hip::hipStreamEndCapture(stream, graph); });
}

STIVA_AUTOPOOL_EXPORT int hipStreamBeginCapture_spt(void* stream, int mode) {
  return hip().begin_capture([&] { return real_hip::hipStreamBeginCapture_spt(stream, mode); });
}

STIVA_AUTOPOOL_EXPORT int hipStreamEndCapture_spt(void* stream, void* graph) {
  return hip().end_capture([&] { return real_hip::hipStreamEndCapture_spt(stream, graph); });
}

STIVA_AUTOPOOL_EXPORT int hipStreamBeginCaptureToGraph(void* stream, void* graph, const void* nodes,
                                                       const void* edges, std::size_t count, int mode) {
  return hip().begin_capture(
      [&] { return real_hip::hipStreamBeginCaptureToGraph(stream, graph, nodes, edges, count, mode); });
}

STIVA_AUTOPOOL_EXPORT int hipDeviceEnablePeerAccess(int peer, unsigned flags) {
  return hip().enable_peer_access([&] { return real_hip::hipDeviceEnablePeerAccess(peer, flags); });
}

STIVA_AUTOPOOL_EXPORT int hipDeviceReset() {
  return hip().reset(current_hip_device(), [&] { return real_hip::hipDeviceReset(); });
}

STIVA_AUTOPOOL_EXPORT int hipSetDevice(int device) {
  const int status = real_hip::hipSetDevice(device);
  if (status == gpu_success) note_use_of(device);
  return status;
}

std::span<const Replacement> hip_replacements() {
#define STIVA_LIST(symbol) Replacement{&real_hip::symbol, reinterpret_cast<void*>(symbol)},
  static const std::array replacements{STIVA_HIP_REPLACED(STIVA_LIST)};
#undef STIVA_LIST
  return replacements;
}

}  // namespace stiva::autopool
