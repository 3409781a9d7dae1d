// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>

#include <stiva/detail/copy/elementwise.hpp>
#include <stiva/detail/copy/engine.hpp>
#include <stiva/detail/layout/view_shape.hpp>
#include <stiva/detail/runtime/instance.hpp>

namespace stiva {
namespace detail::copying {

template <class V>
concept HoldsBytes = AnyView<V> && Poolable<ElementOf<V>>;

/// One of Kokkos' other containers, such as a DualView, or a View whose values are more than their bytes.
template <class V>
concept NeedsKokkos = !HoldsBytes<V> && requires { typename V::traits::memory_space; };

template <class V>
constexpr bool is_on_device_side() {
  if constexpr (AnyView<V>)
    return is_device_side(place_of<typename V::memory_space>());
  else
    return false;
}

/// Unqualified, to find the overloads of containers whose headers come after this one.
template <class... Arguments>
void copy_with_kokkos(Arguments&&... arguments) {
  deep_copy(arguments...);
}

template <class To, class From>
constexpr bool check_copy_types() {
  static_assert(
      AnyView<To>,
      "stiva::deep_copy: the destination must be a View, an OffsetView, a DynRankView, or a variable "
      "of the source's value type");
  if constexpr (!AnyView<To>) {
    return false;
  } else {
    constexpr bool is_writable = !std::is_const_v<typename To::value_type>;
    static_assert(is_writable, "stiva::deep_copy: the destination's values must not be const");
    if constexpr (AnyView<From>) {
      constexpr bool converts =
          std::is_same_v<ElementOf<To>, ElementOf<From>> || ConvertsTo<ElementOf<To>, ElementOf<From>>;
      static_assert(ranks_may_agree<To, From>, "stiva::deep_copy: both Views must have the same rank");
      static_assert(converts, "stiva::deep_copy: the source's values must convert to the destination's");
      return is_writable && converts;
    } else {
      constexpr bool converts = ConvertsTo<ElementOf<To>, const From&>;
      static_assert(converts,
                    "stiva::deep_copy: the source must be a View, an OffsetView, a DynRankView, or a value "
                    "that converts to the destination's");
      return is_writable && converts;
    }
  }
}

template <bool Waits>
struct DeepCopy {
  // The default for From lets a value be written in braces.
  template <class To, class From = ElementOf<std::remove_cvref_t<To>>>
  void operator()(To&& dst, const From& src) const {
    using Destination = std::remove_cvref_t<To>;
    using Exec = std::conditional_t<is_on_device_side<Destination>() || is_on_device_side<From>(), DeviceExec,
                                    HostExec>;
    if constexpr (NeedsKokkos<Destination> || NeedsKokkos<From>) {
      copy_with_kokkos(dst, src);
    } else {
      const Exec& exec = default_instance_of<Exec>();
      Kokkos::fence(fence_name);
      // After the first fence only this copy is in flight, so a copy that has waited needs no second one.
      if (!DeepCopy<false>::copy(exec, static_cast<To&&>(dst), src)) Kokkos::fence(fence_name);
    }
  }

  template <class Exec, class To, class From = ElementOf<std::remove_cvref_t<To>>>
  void operator()(const Exec& exec, To&& dst, const From& src) const {
    using Destination = std::remove_cvref_t<To>;
    if constexpr (NeedsKokkos<Destination> || NeedsKokkos<From>) {
      copy_with_kokkos(exec, dst, src);
      if constexpr (Waits) exec.fence(name);
    } else {
      copy(exec, static_cast<To&&>(dst), src);
    }
  }

  template <class Exec, class To, AnyView From, class Count>
  void operator()(const Exec& exec, const To& dst, const From& src, Count count) const {
    if constexpr (check_copy_types<To, From>()) {
      static_assert(may_have_rank<To>(1) && may_have_rank<From>(1) && std::is_integral_v<Count>,
                    "stiva::deep_copy: a count is an integer, and is for Views of rank 1");
      Operand to = operand_of(dst);
      Operand from = operand_of(src);
      keep_first(name, static_cast<std::int64_t>(count), to, from);
      run<ElementOf<To>, ElementOf<From>>(exec, to, from);
    }
  }

 private:
  friend struct DeepCopy<!Waits>;

  static constexpr const char* name = Waits ? "stiva::deep_copy_and_wait" : "stiva::deep_copy";

  /// Returns true if it has waited for the copy.
  template <class Exec, class To, class From>
  static bool copy(const Exec& exec, To&& dst, const From& src) {
    using Destination = std::remove_cvref_t<To>;
    if constexpr (requires { requires std::is_same_v<To, ElementOf<From>&>; }) {
      static_assert(may_have_rank<From>(0), "stiva::deep_copy: only a View of rank 0 goes into a variable");
      return run<Destination, Destination>(exec, operand_of_variable(std::addressof(dst), "a variable"),
                                           operand_of(src));
    } else if constexpr (!check_copy_types<Destination, From>()) {
      return false;
    } else if constexpr (AnyView<From>) {
      return run<ElementOf<Destination>, ElementOf<From>>(exec, operand_of(dst), operand_of(src));
    } else {
      using Value = ElementOf<Destination>;
      const auto value = convert_value<Value>(src);
      EngineFor<Exec>::fill(name, exec, operand_of(dst), &value, filler<Value>(), Waits);
      return Waits;
    }
  }

  template <class ToValue, class FromValue, class Exec>
  static bool run(const Exec& exec, const Operand& to, const Operand& from) {
    if constexpr (!std::is_same_v<ToValue, FromValue>) {
      EngineFor<Exec>::convert(name, exec, to, from, converter<ToValue, FromValue>(), Waits);
      return Waits;
    } else if constexpr (Waits) {
      EngineFor<Exec>::copy_and_wait(name, exec, to, from);
      return true;
    } else {
      return EngineFor<Exec>::copy(name, exec, to, from);
    }
  }
};

}  // namespace detail::copying

// Objects, because Kokkos' own unqualified calls would find functions of this name.

/// Copies, converts or fills, with the arguments of Kokkos::deep_copy. The Views have the same extents, and
/// any layouts, strides, memory spaces and value types.
///
/// - `deep_copy(dst, src)` copies between two global fences.
/// - `deep_copy(exec, dst, src)` queues the copy on `exec`. Wait for `exec` before the host reads `dst`.
/// - `deep_copy(exec, dst, src, count)` queues a copy of the first `count` elements of Views of rank 1.
///
/// `src` may be a value, which fills `dst`. If `src` has rank 0, `dst` may be a variable of its value type.
/// Values of another type are assigned if the destination's type has such an assignment, as in Kokkos 5, and
/// are otherwise converted by static_cast. Only the elements of `dst` are written, never the gaps between
/// them. A copy of no elements, or of a View onto itself, does nothing and is not counted.
///
/// Values that are neither trivially copyable nor Kokkos' complex or half-precision types go to
/// Kokkos::deep_copy, and so do Kokkos' other containers, such as a DualView.
///
/// A source in HostSpace may be overwritten as soon as the call returns, even if it points into pinned
/// memory. On the portable path that means a wait for the whole upload. A device instance is also waited for
/// before the host copies between two host arrays, or fills a HostSpace View. Under a host instance, a copy
/// that involves device memory runs on the default device instance, and is waited for.
///
/// Throws std::invalid_argument, with `dst` untouched, if:
/// - the extents differ, or `count` is negative or more than either View holds;
/// - the two share an element, or several indices of `dst` name one element (`src` may repeat elements);
/// - a View has elements but a null pointer;
/// - under STIVA_CHECK, a pointer is known to lie outside its View's memory space.
///
/// Throws MisuseError if `exec` is capturing a graph and the copy needs a wait or staging memory.
///
/// A fill adds two kernels to the caller's build for each size of value, and a conversion two for each pair
/// of value types. Other copies add none. This is a function object, so it can be passed to an algorithm, and
/// argument-dependent lookup does not find it.
inline constexpr detail::copying::DeepCopy<false> deep_copy{};

/// The same as deep_copy, and then waits for the instance. Throws MisuseError if that is capturing a graph.
inline constexpr detail::copying::DeepCopy<true> deep_copy_and_wait{};

/// Waits for the instance's earlier work, and returns one element of a View in any memory space. An
/// OffsetView takes its own indices. Throws std::invalid_argument for an index out of bounds, and MisuseError
/// if `exec` is capturing a graph.
template <class Exec, class View, class... Index>
[[nodiscard]] typename View::non_const_value_type read(const Exec& exec, const View& view, Index... index) {
  namespace copying = detail::copying;
  static_assert(detail::may_have_rank<View>(sizeof...(Index)) && (detail::ExtentArgument<Index> && ...),
                "stiva::read: give one integer index for each dimension of the View");
  copying::Operand element = copying::operand_of(view);
  const std::array<std::int64_t, sizeof...(Index)> position{static_cast<std::int64_t>(index)...};
  std::array<std::int64_t, sizeof...(Index)> begin{};
  for (std::size_t d = 0; d != begin.size(); ++d) begin[d] = detail::begin_of(view, static_cast<int>(d));
  copying::keep_element("stiva::read", position, begin, element);

  // Bytes, because the type may have no default constructor.
  using Value = typename View::non_const_value_type;
  alignas(Value) std::byte value[sizeof(Value)] = {};
  copying::EngineFor<Exec>::copy_and_wait("stiva::read", exec,
                                          copying::operand_of_variable(&value, "stiva::read"), element);
  return *std::launder(reinterpret_cast<const Value*>(value));
}

}  // namespace stiva
