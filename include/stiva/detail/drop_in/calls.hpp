// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include <stiva/deep_copy.hpp>
#include <stiva/detail/copy/transfer.hpp>
#include <stiva/detail/drop_in/switch.hpp>
#include <stiva/parallel_reduce.hpp>
#include <stiva/parallel_scan.hpp>

// Sends each call of the drop-in to Stiva or to Kokkos. This comes before Stiva's overloads are declared, so
// the qualified calls here find Kokkos' own alone.

namespace stiva::detail::drop_in {

/// The policy that Kokkos uses when it is given only a count.
template <class Functor, std::size_t ResultCount = 1>
auto range_of(std::size_t count) {
  return Kokkos::RangePolicy<typename decltype(default_space_for<Functor, ResultCount>())::type>(0, count);
}

template <class... Arguments>
void reduce(const std::string& label, Arguments&&... arguments) {
  if (is_on()) return stiva::parallel_reduce(label, std::forward<Arguments>(arguments)...);
  Kokkos::parallel_reduce(label, std::forward<Arguments>(arguments)...);
}

template <class... Arguments>
void scan(const std::string& label, Arguments&&... arguments) {
  if (is_on()) return stiva::parallel_scan(label, std::forward<Arguments>(arguments)...);
  Kokkos::parallel_scan(label, std::forward<Arguments>(arguments)...);
}

inline constexpr Obstacle tool_is_loaded = "a tool is loaded, which expects Kokkos' own copy";

/// Stiva is faster only where there are gaps or a change of layout. `from` is a View or a value.
template <class To, class From>
Obstacle obstacle_to_copy(const To& to, [[maybe_unused]] const From& from) {
  bool is_contiguous = is_dense(shape_of(to));
  if constexpr (Kokkos::is_view_v<From>) is_contiguous = is_contiguous_copy(shape_of(to), shape_of(from));
  if (is_contiguous) return "it is contiguous";
  // Below this size the launch takes most of the time on a GPU, and tiling does not help a CPU's cache.
  constexpr std::size_t few_elements = 1 << 20;
  if (to.size() < few_elements) return "it is too small to gain";
  return Kokkos::Tools::profileLibraryLoaded() ? tool_is_loaded : Obstacle();
}

/// A copy or fill within one memory space. `exec` is an instance or nothing.
template <class To, class From, class... Exec>
void copy(const To& to, const From& from, const Exec&... exec) {
  if (is_on()) {
    Obstacle obstacle = obstacle_to_copy(to, from);
    try {
      if constexpr (sizeof...(Exec) == 0) {
        if (obstacle.empty())
          copying::between_fences([&] { stiva::deep_copy(typename To::execution_space(), to, from); });
      } else if (obstacle.empty()) {
        stiva::deep_copy(exec..., to, from);
      }
    } catch (const std::invalid_argument&) {
      obstacle = "Stiva refuses its Views, which may overlap";
    }
    if (records_calls()) record_call("deep_copy", to.label(), nullptr, obstacle);
    if (obstacle.empty()) return;
  }
  Kokkos::deep_copy(exec..., to, from);
}

/// Copies between the device and HostSpace, or returns why not. Kokkos refuses Views with gaps or different
/// shapes, and the program must still get that error.
template <bool IsDownload, class... Exec>
Obstacle try_transfer(const Array& to, const Array& from, const Exec&... exec) {
  if (to.data == nullptr || from.data == nullptr || is_empty(to.shape) || !is_dense(to.shape) ||
      to.shape != from.shape)
    return "its Views are empty, have gaps or differ";
  const std::int64_t bytes = bytes_in(to);
  if (bytes < copying::min_staged_bytes && (!IsDownload || bytes > copying::max_polled_bytes))
    return "the driver is as fast at its size";
  if (Kokkos::Tools::profileLibraryLoaded()) return tool_is_loaded;
  if constexpr (sizeof...(Exec) == 0) Kokkos::fence(copying::fence_name);
  const auto attempt = IsDownload ? copying::try_download : copying::try_upload;
  const DeviceExec& instance = (default_instance(), ..., exec);  // `exec`, if there is one
  return attempt(instance, to.data, from.data, bytes)
             ? Obstacle()
             : "the driver is as fast for its memory, on these cores and this device";
}

/// `to` is a View or a variable.
template <class To, class From, class... Exec>
void transfer(To& to, const From& from, const Exec&... exec) {
  if (is_on()) {
    constexpr bool is_download = !is_host_accessible<typename From::memory_space>;
    Obstacle obstacle;
    if constexpr (Kokkos::is_view_v<std::remove_const_t<To>>)
      obstacle = try_transfer<is_download>(array_of(to), array_of(from), exec...);
    else
      obstacle = try_transfer<is_download>(copying::operand_of_variable(std::addressof(to), ""),
                                           array_of(from), exec...);
    if (records_calls())
      record_call(is_download ? "deep_copy to the host" : "deep_copy to the device", from.label(), nullptr,
                  obstacle);
    if (obstacle.empty()) return;
  }
  Kokkos::deep_copy(exec..., to, from);
}

/// Turns the drop-in off before the program's hook runs. If Stiva were first used inside a hook, it would
/// push a hook of its own, and Kokkos would then run the program's twice.
inline void push_hook(std::function<void()> hook) {
  Kokkos::push_finalize_hook(std::function([own = std::move(hook)] {
    turn_off();
    own();
  }));
}

}  // namespace stiva::detail::drop_in
