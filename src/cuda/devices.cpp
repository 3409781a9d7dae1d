// SPDX-License-Identifier: Apache-2.0
#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

#include <stiva/detail/device/driver.hpp>
#include <stiva/detail/device/pointers.hpp>

#include "cuda/status.hpp"

namespace stiva {
namespace {

using detail::succeeded;

/// Makes a device the thread's current one for a scope.
class OnDevice {
 public:
  explicit OnDevice(int device) {
    succeeded(cudaGetDevice(&before_));
    succeeded(cudaSetDevice(device));
  }
  OnDevice(const OnDevice&) = delete;
  ~OnDevice() { succeeded(cudaSetDevice(before_)); }

 private:
  int before_ = 0;
};

DeviceInfo properties_of(int device) {
  cudaDeviceProp properties{};
  if (!succeeded(cudaGetDeviceProperties(&properties, device))) return {Kokkos::Cuda::name(), device, {}, {}};
  return {properties.name, device, {}, properties.totalGlobalMem};
}

// CUDA 13 names a place by a struct, and earlier versions by a device number.
#if CUDART_VERSION >= 13000
cudaMemLocation location_of(int device) {
  cudaMemLocation location{};
  location.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  location.id = device == cudaCpuDeviceId ? 0 : device;
  return location;
}

cudaError_t prefetch_to(int device, const void* memory, std::size_t bytes, cudaStream_t stream) {
  return cudaMemPrefetchAsync(memory, bytes, location_of(device), 0, stream);
}
#else
int location_of(int device) { return device; }

cudaError_t prefetch_to(int device, const void* memory, std::size_t bytes, cudaStream_t stream) {
  return cudaMemPrefetchAsync(memory, bytes, device, stream);
}
#endif

}  // namespace

std::vector<DeviceInfo> devices() {
  detail::require_running();
  const Kokkos::Cuda& exec = detail::default_instance();
  int count = 0;
  succeeded(cudaGetDeviceCount(&count));
  std::vector<DeviceInfo> all;
  all.reserve(count);
  for (int id = 0; id < count; ++id)
    all.push_back(id == exec.cuda_device() ? detail::driver::info(exec) : properties_of(id));
  return all;
}

namespace detail::driver {

KeptInstance<Instance> create_stream(Priority priority) {
  const OnDevice current(default_instance().cuda_device());
  int least = 0;
  int greatest = 0;
  succeeded(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  const int level = priority == Priority::High ? greatest : priority == Priority::Low ? least : 0;
  cudaStream_t stream = nullptr;
  const cudaError_t status = cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, level);
  if (!succeeded(status))
    throw std::runtime_error(std::string("stiva::Queue: cannot create a stream: ") +
                             cudaGetErrorString(status));
  at_finalize([stream] { succeeded(cudaStreamDestroy(stream)); });
  return KeptInstance<Instance>(Instance(stream));
}

DeviceInfo info(const Instance& exec) {
  DeviceInfo device = properties_of(exec.cuda_device());
  const OnDevice current(device.id);
  std::size_t free = 0;
  std::size_t total = 0;
  if (succeeded(cudaMemGetInfo(&free, &total))) device.free_bytes = free;
  return device;
}

// Devices that cannot take a hint answer with an error, which is dropped.

void prefetch(const Instance* exec, const void* memory, std::size_t bytes) {
  if (bytes == 0 || memory_kind(memory) != MemoryKind::Managed) return;
  if (exec != nullptr) {
    succeeded(prefetch_to(exec->cuda_device(), memory, bytes, exec->cuda_stream()));
    return;
  }
  require_running();
  const OnDevice current(default_instance().cuda_device());
  if (succeeded(prefetch_to(cudaCpuDeviceId, memory, bytes, cudaStreamPerThread)))
    succeeded(cudaStreamSynchronize(cudaStreamPerThread));
}

void advise(const void* memory, std::size_t bytes, Advice advice) {
  if (bytes == 0 || memory_kind(memory) != MemoryKind::Managed) return;
  require_running();
  const int device = advice == Advice::PreferHost ? cudaCpuDeviceId : default_instance().cuda_device();
  const auto tell = [&](cudaMemoryAdvise what) {
    succeeded(cudaMemAdvise(memory, bytes, what, location_of(device)));
  };
  const bool has_preference = advice == Advice::PreferHost || advice == Advice::PreferDevice;
  tell(advice == Advice::MostlyRead ? cudaMemAdviseSetReadMostly : cudaMemAdviseUnsetReadMostly);
  tell(has_preference ? cudaMemAdviseSetPreferredLocation : cudaMemAdviseUnsetPreferredLocation);
}

}  // namespace detail::driver
}  // namespace stiva
