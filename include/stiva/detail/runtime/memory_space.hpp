// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <new>
#include <stdexcept>
#include <type_traits>

#include <stiva/detail/runtime/instance.hpp>

// Memory spaces as the pool's resources.
namespace stiva::detail {

template <class MemorySpace>
inline constexpr bool is_host_accessible =
    Kokkos::SpaceAccessibility<Kokkos::DefaultHostExecutionSpace, MemorySpace>::accessible;

/// Whether the work on an Exec can order the reuse of that memory.
template <class Exec, class MemorySpace>
inline constexpr bool can_lend =
    is_host_accessible<MemorySpace> || Kokkos::SpaceAccessibility<Exec, MemorySpace>::accessible;

/// What does not depend on the type of the memory space.
class STIVA_API KokkosResource : public pool::MemoryResource {
 public:
  using MemoryResource::MemoryResource;
  void wait_for_all_streams() override;
  pool::PatternEngine& patterns() override;
};

template <class MemorySpace>
class SpaceResource : public KokkosResource {
  using Exec = typename MemorySpace::execution_space;
  static constexpr bool is_plain_host =
      std::is_same_v<MemorySpace, Kokkos::HostSpace> ||
      std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace>;

 public:
  SpaceResource()
      : KokkosResource(MemorySpace::name(), is_plain_host ? 64 : 256,
                       detail::is_host_accessible<MemorySpace>) {}

  // From the space, not as a View, whose header would move the block off the start of its allocation.
  void* allocate([[maybe_unused]] const pool::Stream& stream, const char* label, std::size_t bytes) override {
    try {
      // Only this overload picks the instance's device.
      if constexpr (!detail::is_host_accessible<MemorySpace>)
        return MemorySpace().allocate(static_cast<const InstanceStream<Exec>&>(stream).exec(), label, bytes);
      else
        return MemorySpace().allocate(label, bytes);
    } catch (const std::runtime_error&) {
      return nullptr;
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  }

  void deallocate(const char* label, void* memory, std::size_t bytes) override {
    MemorySpace().deallocate(label, memory, bytes);
  }
};

using ResourceFactory = std::unique_ptr<pool::MemoryResource> (*)();

/// The one resource of that name in the process. Kokkos' own spaces need no factory.
STIVA_API pool::MemoryResource& find_resource(const char* name, ResourceFactory make);

#ifdef KOKKOS_HAS_SHARED_HOST_PINNED_SPACE
using PinnedSpace = Kokkos::SharedHostPinnedSpace;
#else
using PinnedSpace = Kokkos::HostSpace;
#endif
#ifdef KOKKOS_HAS_SHARED_SPACE
using SharedSpace = Kokkos::SharedSpace;
#else
using SharedSpace = Kokkos::HostSpace;
#endif
using DeviceSpace = Kokkos::DefaultExecutionSpace::memory_space;

template <class MemorySpace>
constexpr ResourceFactory factory_for() {
  if constexpr (std::is_same_v<MemorySpace, Kokkos::HostSpace> || std::is_same_v<MemorySpace, DeviceSpace> ||
                std::is_same_v<MemorySpace, PinnedSpace> || std::is_same_v<MemorySpace, SharedSpace>)
    return nullptr;
  else
    return []() -> std::unique_ptr<pool::MemoryResource> {
      return std::make_unique<SpaceResource<MemorySpace>>();
    };
}

/// Space is a memory space, or anything else that names one.
template <class Space>
pool::MemoryResource& resource_of() {
  using MemorySpace = typename Space::memory_space;
  static pool::MemoryResource& resource = find_resource(MemorySpace::name(), factory_for<MemorySpace>());
  return resource;
}

}  // namespace stiva::detail
