// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string>

#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/traits.hpp>
#include <stiva/detail/drop_in/switch.hpp>

// Kokkos copies a header to the device in front of each new View, which takes longer than a cached allocation
// does. Only its debug builds read that header, so this record of a View leaves the copy out. No test can
// tell whether a later Kokkos reads it too, and so those keep their own record.

#if defined(STIVA_DETAIL_HAS_GPU) && KOKKOS_VERSION < 50299 && !defined(KOKKOS_ENABLE_DEBUG) && \
    !defined(KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK)

namespace Kokkos::Impl {

/// It has the members of Kokkos' own, so a library that was built without the drop-in can destroy one.
template <class Space, class Device, class Value>
  requires(!stiva::detail::is_host_accessible<Space>)
class SharedAllocationRecord<Space, ViewValueFunctor<Device, Value>>
    : public SharedAllocationRecord<Space, void> {
  using Base = SharedAllocationRecord<Space, void>;
  using Destroy = ViewValueFunctor<Device, Value>;

 public:
  Destroy m_destroy;

  static SharedAllocationRecord* allocate(const Space& space, const std::string& label, std::size_t bytes) {
    if (stiva::detail::drop_in::sends_headers()) return new SharedAllocationRecord(space, label, bytes);
    // Kokkos fences after it copies the header, and programs rely on that fence.
    typename Space::execution_space().fence("stiva::View");
    return new SharedAllocationRecord(checked_allocation_with_header(space, label, bytes), space, label,
                                      bytes);
  }

  template <class Exec>
  static SharedAllocationRecord* allocate(const Exec& exec, const Space& space, const std::string& label,
                                          std::size_t bytes) {
    if (stiva::detail::drop_in::sends_headers()) return new SharedAllocationRecord(exec, space, label, bytes);
    return new SharedAllocationRecord(checked_allocation_with_header(exec, space, label, bytes), space, label,
                                      bytes);
  }

 private:
  template <class... Arguments>
  explicit SharedAllocationRecord(const Arguments&... arguments)
      : Base(arguments..., &Kokkos::Impl::deallocate<Space, Destroy>), m_destroy() {}

  SharedAllocationRecord(SharedAllocationHeader* memory, const Space& space, const std::string& label,
                         const std::size_t& bytes)
      : Base(memory, sizeof(*memory) + bytes, &Kokkos::Impl::deallocate<Space, Destroy>, label), m_destroy() {
    this->m_space = space;
  }
};

}  // namespace Kokkos::Impl
#endif
