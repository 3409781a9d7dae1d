// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <tuple>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/copy/operand.hpp>
#include <stiva/detail/layout/view_shape.hpp>
#include <stiva/detail/runtime/memory_space.hpp>

// The way from typed Views into the compiled engine. A new View type costs its user no kernel.
namespace stiva::detail::copying {

template <class Exec>
inline constexpr bool is_device = !Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

template <class MemorySpace>
constexpr Place place_of() {
  using Device = Kokkos::DefaultExecutionSpace;
  if (!is_host_accessible<MemorySpace>) return Place::Device;
  if (!is_device<Device> || !Kokkos::SpaceAccessibility<Device, MemorySpace>::accessible) return Place::Host;
  return std::is_same_v<MemorySpace, PinnedSpace> ? Place::Pinned : Place::Shared;
}

template <class View>
Operand operand_of(const View& view) {
  using Value = typename View::non_const_value_type;
  using MemorySpace = typename View::memory_space;
  static_assert(Poolable<Value>,
                "stiva: a copy moves bytes, so values must be trivially copyable or Kokkos::complex");
  return {{reinterpret_cast<std::byte*>(const_cast<Value*>(view.data())), sizeof(Value), shape_of(view)},
          place_of<MemorySpace>(),
          MemorySpace::name(),
          &view,
          [](const void* erased) -> std::string { return static_cast<const View*>(erased)->label(); }};
}

/// Kokkos enables at most one device, one parallel host back end, and Serial.
template <int Index>
using Backend =
    std::tuple_element_t<Index, std::tuple<Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace,
#ifdef KOKKOS_ENABLE_SERIAL
                                           Kokkos::Serial
#else
                                           Kokkos::DefaultHostExecutionSpace
#endif
                                           >>;

template <int Index>
struct STIVA_API Engine {
  /// Checks the copy, queues it, and counts it.
  static void copy(const char* caller, const Backend<Index>& exec, const Operand& to, const Operand& from);
  static void copy_and_wait(const char* caller, const Backend<Index>& exec, const Operand& to,
                            const Operand& from);
  /// Throws MisuseError on a capturing stream.
  static void wait(const char* caller, const Backend<Index>& exec);
};

template <class Exec>
constexpr int backend_index() {
  static_assert(Kokkos::is_execution_space_v<Exec>,
                "stiva: the first argument must be an execution space instance");
  return std::is_same_v<Exec, Backend<0>> ? 0 : std::is_same_v<Exec, Backend<1>> ? 1 : 2;
}

template <class Exec>
using EngineFor = Engine<backend_index<Exec>()>;

}  // namespace stiva::detail::copying
