// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/device/pointers.hpp>

#include <stdexcept>
#include <string>

#include <Kokkos_Macros.hpp>

#include <stiva/detail/text.hpp>

namespace stiva {

#ifndef STIVA_NATIVE_CUDA
MemoryKind memory_kind([[maybe_unused]] const void* pointer) {
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP) || defined(KOKKOS_ENABLE_SYCL) || \
    defined(KOKKOS_ENABLE_OPENACC) || defined(KOKKOS_ENABLE_OPENMPTARGET)
  if (pointer != nullptr) return MemoryKind::Unknown;
#endif
  return MemoryKind::Unregistered;
}
#endif

namespace detail {
namespace {

const char* describe(MemoryKind kind) {
  switch (kind) {
    case MemoryKind::Unregistered:
      return "ordinary host memory";
    case MemoryKind::Host:
      return "pinned host memory";
    case MemoryKind::Device:
      return "device memory";
    case MemoryKind::Managed:
      return "managed memory";
    case MemoryKind::Unknown:
      break;
  }
  return "memory";
}

}  // namespace

Accessibility accessibility_from_host(const void* pointer) {
  const MemoryKind kind = memory_kind(pointer);
  if (kind == MemoryKind::Unknown) return Accessibility::Unknown;
  return kind == MemoryKind::Device ? Accessibility::No : Accessibility::Yes;
}

void throw_inaccessible(std::string_view caller, std::string_view execution_space, const void* pointer,
                        std::string_view label) {
  throw std::invalid_argument(
      std::string(caller) + ": " + (label.empty() ? "an unlabelled View" : quote(label)) + " points to " +
      describe(memory_kind(pointer)) + " that " + std::string(execution_space) + " cannot access");
}

}  // namespace detail
}  // namespace stiva
