// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <string>

#include <dlfcn.h>

#include "stand_in/machine.hpp"
#include "stand_in_path.hpp"

namespace stiva::test {

/// A GPU runtime over one of the stand-ins.
struct Runtime {
  stand_in::Machine* machine;
  int (*allocate)(void**, std::size_t);
  int (*allocate_pinned)(void**, std::size_t, unsigned);
  int (*allocate_managed)(void**, std::size_t, unsigned);
  int (*allocate_async)(void**, std::size_t, void*);
  int (*free)(void*);
  int (*free_pinned)(void*);
  int (*free_async)(void*, void*);
  int (*memory_info)(std::size_t*, std::size_t*);
  int (*begin_capture)(void*, int);
  int (*end_capture)(void*, void*);
  int (*synchronize)();
  int (*get_device)(int*);
  std::function<void(int)> set_device;
  std::function<void(int)> reset;
  std::function<void()> enable_peer_access;
};

template <class Function>
Function* symbol(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

inline void* cuda_driver() {
  static void* const library = dlopen(STAND_IN_CUDA, RTLD_NOW | RTLD_LOCAL);
  return library;
}

/// Finds a function of the driver as the CUDA runtime does.
template <class Function>
Function* cuda_function(const char* name, int version = 12000, std::uint64_t flags = 0) {
  using GetProcAddress = int(const char*, void**, int, std::uint64_t, int*);
  void* function = nullptr;
  symbol<GetProcAddress>(cuda_driver(), "cuGetProcAddress_v2")("cuGetProcAddress", &function, 12000, 0,
                                                               nullptr);
  reinterpret_cast<GetProcAddress*>(function)(name, &function, version, flags, nullptr);
  return reinterpret_cast<Function*>(function);
}

inline Runtime cuda_runtime() {
  const auto find = []<class Function>(Function*& function, const char* name) {
    function = cuda_function<Function>(name);
  };
  symbol<int(unsigned)>(cuda_driver(), "cuInit")(0);
  Runtime runtime{};
  runtime.machine = symbol<stand_in::Machine*()>(cuda_driver(), "stand_in_machine")();
  find(runtime.allocate, "cuMemAlloc");
  find(runtime.allocate_pinned, "cuMemHostAlloc");
  find(runtime.allocate_managed, "cuMemAllocManaged");
  find(runtime.allocate_async, "cuMemAllocAsync");
  find(runtime.free, "cuMemFree");
  find(runtime.free_pinned, "cuMemFreeHost");
  find(runtime.free_async, "cuMemFreeAsync");
  find(runtime.memory_info, "cuMemGetInfo");
  find(runtime.begin_capture, "cuStreamBeginCapture");
  find(runtime.end_capture, "cuStreamEndCapture");
  find(runtime.synchronize, "cuCtxSynchronize");
  find(runtime.get_device, "cuCtxGetDevice");
  runtime.set_device = [](int device) {
    void* context = nullptr;
    cuda_function<int(void**, int)>("cuDevicePrimaryCtxRetain")(&context, device);
    cuda_function<int(void*)>("cuCtxSetCurrent")(context);
  };
  runtime.reset = cuda_function<int(int)>("cuDevicePrimaryCtxReset");
  runtime.enable_peer_access = [] {
    cuda_function<int(void*, unsigned)>("cuCtxEnablePeerAccess")(nullptr, 0);
  };
  return runtime;
}

// HIP's runtime is linked.
extern "C" {
stand_in::Machine* stand_in_machine();
int hipMalloc(void**, std::size_t);
int hipHostMalloc(void**, std::size_t, unsigned);
int hipMallocManaged(void**, std::size_t, unsigned);
int hipMallocAsync(void**, std::size_t, void*);
int hipFree(void*);
int hipHostFree(void*);
int hipFreeAsync(void*, void*);
int hipMemGetInfo(std::size_t*, std::size_t*);
int hipStreamBeginCapture(void*, int);
int hipStreamEndCapture(void*, void*);
int hipDeviceSynchronize();
int hipGetDevice(int*);
int hipSetDevice(int);
int hipDeviceReset();
int hipDeviceEnablePeerAccess(int, unsigned);
int hipGetLastError();
}

inline Runtime hip_runtime() {
  const auto reset = [](int device) {
    hipSetDevice(device);
    hipDeviceReset();
  };
  return {stand_in_machine(),
          hipMalloc,
          hipHostMalloc,
          hipMallocManaged,
          hipMallocAsync,
          hipFree,
          hipHostFree,
          hipFreeAsync,
          hipMemGetInfo,
          hipStreamBeginCapture,
          hipStreamEndCapture,
          hipDeviceSynchronize,
          hipGetDevice,
          hipSetDevice,
          reset,
          [] { hipDeviceEnablePeerAccess(1, 0); }};
}

}  // namespace stiva::test
