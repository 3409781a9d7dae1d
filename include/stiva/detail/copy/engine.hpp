// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/stream.hpp>
#include <stiva/detail/copy/operand.hpp>
#include <stiva/detail/layout/plan.hpp>
#include <stiva/detail/layout/value_types.hpp>
#include <stiva/detail/layout/view_kinds.hpp>

// The interface between typed Views and the compiled engine. Copying a new type of View adds no kernel to the
// user's build.
namespace stiva::detail::copying {

template <class MemorySpace>
constexpr Place place_of() {
  if (!is_host_accessible<MemorySpace>) return Place::Device;
  if (!is_device<DeviceExec> || !Kokkos::SpaceAccessibility<DeviceExec, MemorySpace>::accessible)
    return Place::Host;
  return std::is_same_v<MemorySpace, PinnedSpace> ? Place::Pinned : Place::Shared;
}

template <class View>
Operand operand_of(const View& view) {
  using MemorySpace = typename View::memory_space;
  static_assert(Poolable<ElementOf<View>>,
                "stiva: a copy moves bytes, so values must be trivially copyable or Kokkos::complex");
  return {array_of(view), place_of<MemorySpace>(), MemorySpace::name(), &view,
          [](const void* erased) -> std::string { return static_cast<const View*>(erased)->label(); }};
}

/// For a variable on the host. `name` stands for its label in a message.
template <class T>
Operand operand_of_variable(T* variable, const char* name) {
  return {{reinterpret_cast<std::byte*>(variable), sizeof(T), {}},
          Place::Host,
          Kokkos::HostSpace::name(),
          name,
          [](const void* text) -> std::string { return static_cast<const char*>(text); }};
}

/// For a HostSpace View that is known to lie in pinned memory.
template <class View>
Operand pinned_operand_of(const View& view) {
  Operand operand = operand_of(view);
  operand.place = place_of<PinnedSpace>();
  operand.space_name = PinnedSpace::name();
  return operand;
}

/// The code for one pair of value types (elementwise.hpp). For a fill, `from` is a value in host memory.
struct Elementwise {
  void (*on_host)(std::byte* to, const std::byte* from, Offsets stride, std::int64_t length);
  void (*on_device)(const DeviceExec& exec, std::byte* to, const std::byte* from, const Plan& plan);
  bool reads_destination;  ///< a user's assignment may keep part of the old value
};

/// The compiled copies of one back end. `caller` starts the message of an exception.
template <int Index>
struct STIVA_API Engine {
  /// Checks the copy, queues it, and counts it. True if it has also waited for the copy.
  static bool copy(const char* caller, const Backend<Index>& exec, const Operand& to, const Operand& from);
  static void copy_and_wait(const char* caller, const Backend<Index>& exec, const Operand& to,
                            const Operand& from);
  static void convert(const char* caller, const Backend<Index>& exec, const Operand& to, const Operand& from,
                      const Elementwise& converter, bool waits);
  static void fill(const char* caller, const Backend<Index>& exec, const Operand& to, const void* value,
                   const Elementwise& filler, bool waits);
  /// Copies between arrays of one memory space that are known to be apart, without checks or counting. If the
  /// instance cannot reach them, waits for it and copies on the host.
  static void clone(const Backend<Index>& exec, bool is_reachable, const Array& to, const Array& from);
  /// Fences the instance. Throws MisuseError on a capturing stream.
  static void wait(const char* caller, const Backend<Index>& exec);
};

template <class Exec>
using EngineFor = Engine<backend_index<Exec>()>;

template <class Exec>
void refuse_if_capturing(const char* caller, const Exec& exec) {
  if (is_capturing(exec))
    throw MisuseError(std::string(caller) + ": this call waits for its stream, which is capturing a graph");
}

/// Short enough that a std::string of it does not allocate.
inline constexpr const char* fence_name = "stiva::copy";

/// What Kokkos does around a copy that was given no instance.
template <class Work>
void between_fences(const Work& work) {
  Kokkos::fence(fence_name);
  work();
  Kokkos::fence(fence_name);
}

}  // namespace stiva::detail::copying
