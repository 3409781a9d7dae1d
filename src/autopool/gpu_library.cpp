// SPDX-License-Identifier: Apache-2.0
#include "autopool/gpu_library.hpp"

namespace stiva::autopool {
namespace {

namespace vendor {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define STIVA_DECLARE(symbol, parameters) constinit GpuFunction<int parameters> symbol{#symbol};
STIVA_VENDOR_FUNCTIONS(STIVA_DECLARE, STIVA_DECLARE)
#undef STIVA_DECLARE
}  // namespace vendor

/// Null if the process has none on the device.
void* primary_context(int device) {
  void* context = nullptr;
  if (!has_primary_context(device) || vendor::cuDevicePrimaryCtxRetain(&context, device) != gpu_success)
    return nullptr;
  vendor::cuDevicePrimaryCtxRelease_v2(device);
  return context;
}

}  // namespace

bool has_primary_context(int cuda_device) {
  unsigned flags = 0;
  int is_active = 0;
  return vendor::cuDevicePrimaryCtxGetState(cuda_device, &flags, &is_active) == gpu_success && is_active != 0;
}

const char* GpuLibrary::space(MemoryKind kind) const {
  if (kind == MemoryKind::Pinned) return is_cuda ? "CudaHostPinned" : "HIPHostPinned";
  if (kind == MemoryKind::Managed) return is_cuda ? "CudaUVM" : "HIPManaged";
  return is_cuda ? "Cuda" : "HIP";
}

int GpuLibrary::current_device() {
  void* context = nullptr;
  int device = -1;
  if (is_cuda && (vendor::cuCtxGetCurrent(&context) != gpu_success || context == nullptr)) return -1;
  if (get_device(&device) != gpu_success) return -1;
  return !is_cuda || context == primary_context(device) ? device : -1;
}

int GpuLibrary::on_device(int device, const Work& work) {
  void* context = is_cuda ? primary_context(device) : nullptr;
  if (is_cuda && context == nullptr) return gpu_success;
  const int previous = is_cuda ? -1 : current_device();
  int status = is_cuda ? vendor::cuCtxPushCurrent_v2(context) : vendor::hipSetDevice(device);
  if (status != gpu_success) return status;
  status = work();
  is_cuda ? vendor::cuCtxPopCurrent_v2(&context) : vendor::hipSetDevice(previous);
  return status;
}

int GpuLibrary::preserving_last_error(const Work& work) const {
  if (is_cuda) return work();
  const bool had_error = vendor::hipPeekAtLastError() != gpu_success;
  const int status = work();
  if (status == gpu_success && !had_error) vendor::hipGetLastError();
  return status;
}

int GpuLibrary::refuse_pointer() {
  // HIP's runtime itself refuses, so that it records the error.
  static constinit int not_allocated = 0;
  return is_cuda ? gpu_invalid_value : free_device(&not_allocated);
}

std::uint64_t GpuLibrary::buffer_id(void* memory) {
  std::uint64_t id = 0;  // HIP writes half of it
  preserving_last_error([&] {
    pointer_attribute(&id, pointer_buffer_id, memory);
    return gpu_success;
  });
  return id;
}

}  // namespace stiva::autopool
