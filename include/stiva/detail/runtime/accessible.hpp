// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

#include <Kokkos_Core.hpp>

#include <stiva/detail/device/pointers.hpp>
#include <stiva/detail/support/settings.hpp>

namespace stiva {

/// Whether work on `exec` can read and write through the pointer. No for a null pointer.
template <class Exec>
  requires Kokkos::is_execution_space_v<Exec>
Accessibility accessibility([[maybe_unused]] const Exec& exec, const void* pointer) {
  if (pointer == nullptr) return Accessibility::No;
  if constexpr (Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible) {
    return detail::accessibility_from_host(pointer);
  } else {
#ifdef STIVA_NATIVE_CUDA
    return detail::accessibility_from_device(exec.cuda_device(), pointer);
#else
    return Accessibility::Unknown;
#endif
  }
}

namespace detail {

/// Throws std::invalid_argument if exec surely cannot reach the pointer. Null, an empty View's data, passes.
template <class Exec>
void check_pointer(const Exec& exec, std::string_view caller, const void* pointer, std::string_view label) {
  if (pointer != nullptr && accessibility(exec, pointer) == Accessibility::No)
    throw_inaccessible(caller, Exec::name(), pointer, label);
}

/// check_pointer, under STIVA_CHECK alone.
template <class Exec>
void check_accessible_if_checking(const Exec& exec, std::string_view caller, const void* pointer,
                                  std::string_view label) {
  if (settings().check) check_pointer(exec, caller, pointer, label);
}

/// The same for a View, whose label is then fetched only under STIVA_CHECK.
template <class Exec, class View>
void check_accessible_if_checking(const Exec& exec, std::string_view caller, const View& view) {
  if (settings().check && view.size() != 0) check_pointer(exec, caller, view.data(), view.label());
}

}  // namespace detail
}  // namespace stiva
