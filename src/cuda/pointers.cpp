// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/device/pointers.hpp>

#include <optional>

#include "cuda/status.hpp"

namespace stiva {
namespace {

using detail::succeeded;

std::optional<cudaPointerAttributes> attributes_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  if (!succeeded(cudaPointerGetAttributes(&attributes, pointer))) return std::nullopt;
  return attributes;
}

}  // namespace

MemoryKind memory_kind(const void* pointer) {
  if (pointer == nullptr) return MemoryKind::Unregistered;
  const auto attributes = attributes_of(pointer);
  if (!attributes) return MemoryKind::Unknown;
  switch (attributes->type) {
    case cudaMemoryTypeUnregistered:
      return MemoryKind::Unregistered;
    case cudaMemoryTypeHost:
      return MemoryKind::Host;
    case cudaMemoryTypeDevice:
      return MemoryKind::Device;
    case cudaMemoryTypeManaged:
      return MemoryKind::Managed;
  }
  return MemoryKind::Unknown;
}

Accessibility detail::accessibility_from_device(int device, const void* pointer) {
  const auto attributes = attributes_of(pointer);
  if (!attributes) return Accessibility::Unknown;
  int is_able = 0;
  switch (attributes->type) {
    case cudaMemoryTypeUnregistered:
      if (!succeeded(cudaDeviceGetAttribute(&is_able, cudaDevAttrPageableMemoryAccess, device))) break;
      return is_able != 0 ? Accessibility::Yes : Accessibility::No;
    case cudaMemoryTypeHost:
      // Registered memory may be mapped at another address.
      return attributes->devicePointer == pointer ? Accessibility::Yes : Accessibility::Unknown;
    case cudaMemoryTypeDevice:
      if (attributes->device == device) return Accessibility::Yes;
      // CUDA tells whether peer access is possible, but not whether it was enabled.
      if (!succeeded(cudaDeviceCanAccessPeer(&is_able, device, attributes->device))) break;
      return is_able != 0 ? Accessibility::Unknown : Accessibility::No;
    case cudaMemoryTypeManaged:
      return Accessibility::Yes;
  }
  return Accessibility::Unknown;
}

}  // namespace stiva
