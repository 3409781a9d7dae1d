// SPDX-License-Identifier: Apache-2.0
#include <optional>

#include <stiva/detail/backend/device.hpp>

#include "backend/native/calls.hpp"

namespace stiva::detail::backend {
namespace {

using gpu::succeeded;

/// The device that Kokkos uses, or -1 outside its lifetime.
int kokkos_device() { return Kokkos::is_initialized() ? Kokkos::device_id() : -1; }

std::optional<gpu::PointerAttributes> attributes_of(const void* pointer, int device) {
  gpu::attach_thread(device);
  gpu::PointerAttributes attributes{};
  if (!succeeded(STIVA_GPU(PointerGetAttributes)(&attributes, pointer))) return std::nullopt;
  return attributes;
}

bool takes_hints(const void* memory, std::size_t bytes) {
  return bytes > 0 && kokkos_device() >= 0 && memory_kind(memory) == MemoryKind::Managed;
}

}  // namespace

MemoryKind memory_kind(const void* pointer) {
  const auto attributes = attributes_of(pointer, kokkos_device());
  if (!attributes) return MemoryKind::Unknown;
  switch (attributes->type) {
    case STIVA_GPU(MemoryTypeUnregistered):
      return MemoryKind::Unregistered;
    case STIVA_GPU(MemoryTypeHost):
      return MemoryKind::Host;
    case STIVA_GPU(MemoryTypeDevice):
      return MemoryKind::Device;
    default:
      return attributes->type == STIVA_GPU(MemoryTypeManaged) ? MemoryKind::Managed : MemoryKind::Unknown;
  }
}

Accessibility accessibility(const DeviceExec& exec, const void* pointer) {
  const int device = gpu::device_of(exec);
  const auto attributes = attributes_of(pointer, device);
  if (!attributes) return Accessibility::Unknown;
  int is_able = 0;
  switch (attributes->type) {
    case STIVA_GPU(MemoryTypeUnregistered):
      if (!succeeded(STIVA_GPU(DeviceGetAttribute)(&is_able, gpu::pageable_access, device))) break;
      return is_able != 0 ? Accessibility::Yes : Accessibility::No;
    case STIVA_GPU(MemoryTypeHost):
      // Registered memory may be mapped at another address.
      return attributes->devicePointer == pointer ? Accessibility::Yes : Accessibility::Unknown;
    case STIVA_GPU(MemoryTypeDevice):
      if (attributes->device == device) return Accessibility::Yes;
      // The runtime tells whether peer access is possible, but not whether it was enabled.
      if (!succeeded(STIVA_GPU(DeviceCanAccessPeer)(&is_able, device, attributes->device))) break;
      return is_able != 0 ? Accessibility::Unknown : Accessibility::No;
    default:
      if (attributes->type == STIVA_GPU(MemoryTypeManaged)) return Accessibility::Yes;
  }
  return Accessibility::Unknown;
}

// Devices that cannot take a hint answer with an error, which is dropped.

void prefetch(const DeviceExec& exec, const void* memory, std::size_t bytes) {
  if (takes_hints(memory, bytes))
    succeeded(gpu::prefetch(memory, bytes, gpu::device_of(exec), gpu::stream_of(exec)));
}

void prefetch_to_host(const void* memory, std::size_t bytes) {
  if (!takes_hints(memory, bytes)) return;
  const gpu::OnDevice current(kokkos_device());
  const gpu::BesideCapture allowed(kokkos_device());
  if (succeeded(gpu::prefetch(memory, bytes, STIVA_GPU(CpuDeviceId), STIVA_GPU(StreamPerThread))))
    succeeded(STIVA_GPU(StreamSynchronize)(STIVA_GPU(StreamPerThread)));
}

void advise(const void* memory, std::size_t bytes, Advice advice) {
  if (!takes_hints(memory, bytes)) return;
  const int device = advice == Advice::PreferHost ? STIVA_GPU(CpuDeviceId) : kokkos_device();
  const auto tell = [&](STIVA_GPU(MemoryAdvise) what) {
    succeeded(STIVA_GPU(MemAdvise)(memory, bytes, what, gpu::location_of(device)));
  };
  const bool has_preference = advice == Advice::PreferHost || advice == Advice::PreferDevice;
  tell(advice == Advice::MostlyRead ? STIVA_GPU(MemAdviseSetReadMostly)
                                    : STIVA_GPU(MemAdviseUnsetReadMostly));
  tell(has_preference ? STIVA_GPU(MemAdviseSetPreferredLocation)
                      : STIVA_GPU(MemAdviseUnsetPreferredLocation));
}

bool has_async_pool() {
  static const bool is_supported = [] {
    gpu::attach_thread(kokkos_device());
    int answer = 0;
    return succeeded(STIVA_GPU(DeviceGetAttribute)(&answer, gpu::memory_pools, kokkos_device())) &&
           answer != 0;
  }();
  return is_supported;
}

void* allocate_async(const DeviceExec& exec, std::size_t bytes) {
  gpu::attach_thread(gpu::device_of(exec));
  void* memory = nullptr;
  return succeeded(STIVA_GPU(MallocAsync)(&memory, bytes, gpu::stream_of(exec))) ? memory : nullptr;
}

void deallocate_async(const DeviceExec& exec, void* memory) {
  gpu::attach_thread(gpu::device_of(exec));
  succeeded(STIVA_GPU(FreeAsync)(memory, gpu::stream_of(exec)));
}

}  // namespace stiva::detail::backend
