// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <new>
#include <stdexcept>
#include <type_traits>

#include <stiva/detail/layout/value_types.hpp>
#include <stiva/detail/runtime/instance.hpp>

// Memory spaces as the pool's resources.
namespace stiva::detail {

/// The alignment of loans in HostSpace. No memory space has less.
inline constexpr std::size_t host_alignment = 64;

/// The device instance behind a stream. Null for a null stream, and for a host's, which may borrow device
/// memory that it can reach.
inline const DeviceExec* device_instance_of(const pool::Stream* stream) {
  const auto* const device = dynamic_cast<const DeviceStream*>(stream);
  return device != nullptr ? &device->exec() : nullptr;
}

/// What does not depend on the type of the memory space.
class STIVA_API KokkosResource : public pool::MemoryResource {
 public:
  using MemoryResource::MemoryResource;
  void wait_for_all_streams() override;
  pool::PatternEngine& patterns() override;
};

template <class MemorySpace>
class SpaceResource : public KokkosResource {
  static constexpr bool is_plain_host =
      std::is_same_v<MemorySpace, Kokkos::HostSpace> ||
      std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace>;

 public:
  SpaceResource()
      : KokkosResource(MemorySpace::name(), is_plain_host ? host_alignment : 256,
                       is_device_memory<MemorySpace>) {}

  bool is_host_reachable() const override { return is_host_accessible<MemorySpace>; }

  // From the space, not as a View, whose header would move the block off the start of its allocation.
  void* allocate([[maybe_unused]] const pool::Stream& stream, const char* label, std::size_t bytes) override {
    try {
      if constexpr (is_device_memory<MemorySpace>) {
        // Only this overload picks the instance's device.
        if (const DeviceExec* exec = device_instance_of(&stream))
          return MemorySpace().allocate(*exec, label, bytes);
      }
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
[[gnu::always_inline]] inline pool::MemoryResource& resource_of() {
  using MemorySpace = typename Space::memory_space;
  static pool::MemoryResource& resource = find_resource(MemorySpace::name(), factory_for<MemorySpace>());
  return resource;
}

template <class T>
constexpr pool::ValueKind value_kind() {
  if constexpr (is_complex<T>)
    return value_kind<typename T::value_type>();
  else if constexpr (std::is_same_v<T, float>)
    return pool::ValueKind::Float;
  else if constexpr (std::is_same_v<T, double>)
    return pool::ValueKind::Double;
  else if constexpr (holds_floating_point<T>)
    return pool::ValueKind::OtherFloating;
  else
    return std::is_integral_v<T> || std::is_enum_v<T> ? pool::ValueKind::Integer : pool::ValueKind::Other;
}

/// For a View of a lock or buffer.
template <class View>
constexpr pool::ValueKind pooled_value_kind() {
  static_assert(Poolable<typename View::non_const_value_type>,
                "stiva: pooled memory holds trivially copyable types and Kokkos::complex only, because no "
                "constructor or destructor runs");
  return value_kind<typename View::non_const_value_type>();
}

}  // namespace stiva::detail
