// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include <stiva/detail/copy/engine.hpp>
#include <stiva/detail/layout/view_shape.hpp>

namespace stiva {
namespace detail::copying {

template <bool Waits>
struct DeepCopy {
  template <class Exec, class To, class From>
  void operator()(const Exec& exec, const To& dst, const From& src) const {
    check_types<To, From>();
    run(exec, operand_of(dst), operand_of(src));
  }

  template <class Exec, class To, class From, class Count>
  void operator()(const Exec& exec, const To& dst, const From& src, Count count) const {
    check_types<To, From>();
    static_assert(To::rank() == 1 && std::is_integral_v<Count>,
                  "stiva::deep_copy: a count is an integer, and is for Views of rank 1");
    Operand to = operand_of(dst);
    Operand from = operand_of(src);
    keep_first(name, static_cast<std::int64_t>(count), to, from);
    run(exec, to, from);
  }

 private:
  static constexpr const char* name = Waits ? "stiva::deep_copy_and_wait" : "stiva::deep_copy";

  template <class To, class From>
  static constexpr void check_types() {
    static_assert(
        Kokkos::is_view_v<To> && Kokkos::is_view_v<From>,
        "stiva::deep_copy: both sides must be Views; for a scalar use make_view, and to fill a View "
        "Kokkos::deep_copy");
    static_assert(!std::is_const_v<typename To::value_type>,
                  "stiva::deep_copy: the destination's values must not be const");
    static_assert(To::rank() == From::rank(), "stiva::deep_copy: both Views must have the same rank");
    static_assert(std::is_same_v<typename To::non_const_value_type, typename From::non_const_value_type>,
                  "stiva::deep_copy: both Views must have the same value type; Kokkos::deep_copy converts");
  }

  template <class Exec>
  static void run(const Exec& exec, const Operand& to, const Operand& from) {
    if constexpr (Waits)
      EngineFor<Exec>::copy_and_wait(name, exec, to, from);
    else
      EngineFor<Exec>::copy(name, exec, to, from);
  }
};

}  // namespace detail::copying

// Objects, because Kokkos' own unqualified calls would find functions of this name.

/// deep_copy(exec, dst, src) queues a copy between Views of any layouts, strides and spaces, and
/// deep_copy(exec, dst, src, count) one of the first `count` elements. A source in HostSpace may be
/// overwritten as soon as the call returns. Throws std::invalid_argument, with dst untouched, if the extents
/// differ or the two share elements.
inline constexpr detail::copying::DeepCopy<false> deep_copy{};

/// deep_copy, and then waits for the instance.
inline constexpr detail::copying::DeepCopy<true> deep_copy_and_wait{};

/// One element, after the instance's earlier work. Throws std::invalid_argument for an index out of bounds.
template <class Exec, class View, class... Index>
[[nodiscard]] typename View::non_const_value_type read(const Exec& exec, const View& view, Index... index) {
  namespace copying = detail::copying;
  static_assert(sizeof...(Index) == View::rank() && (detail::ExtentArgument<Index> && ...),
                "stiva::read: give one integer index for each dimension of the View");
  copying::Operand element = copying::operand_of(view);
  const std::array<std::int64_t, sizeof...(Index)> position{static_cast<std::int64_t>(index)...};
  copying::keep_element("stiva::read", position, element);

  typename View::non_const_value_type value{};
  const copying::Operand result{{reinterpret_cast<std::byte*>(&value), sizeof(value), {}},
                                copying::Place::Host,
                                Kokkos::HostSpace::name(),
                                nullptr,
                                [](const void*) -> std::string { return "stiva::read"; }};
  copying::EngineFor<Exec>::copy_and_wait("stiva::read", exec, result, element);
  return value;
}

}  // namespace stiva
