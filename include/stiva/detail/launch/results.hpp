// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/device.hpp>
#include <stiva/detail/launch/slots.hpp>

// The result arguments of a reduction or a scan: where each value goes, and whether the call waits for it.

namespace stiva::detail {

/// One result argument: a variable, an array, a View or a reducer.
template <class R>
struct Target {
  static constexpr bool is_array = std::is_array_v<R> || std::is_pointer_v<R>;
  static constexpr bool is_scalar = !is_array;
  using Value = std::conditional_t<is_array, std::remove_pointer_t<std::decay_t<R>>, R>;
  using Space = Kokkos::HostSpace;

  template <class Variable>
  static Value* address(Variable& variable) {
    if constexpr (is_array)
      return variable;
    else
      return std::addressof(variable);
  }
  static bool is_variable(const R& /*variable*/) { return true; }
  static bool is_contiguous(const R& /*variable*/) { return true; }
};

template <class R>
  requires Kokkos::is_view<R>::value
struct Target<R> {
  static constexpr bool is_array = R::rank() == 1;
  static constexpr bool is_scalar = R::rank() == 0;
  using Value = typename R::value_type;
  using Space = typename R::memory_space;

  static Value* address(const R& view) { return view.data(); }
  static bool is_variable(const R& /*view*/) { return false; }
  static bool is_contiguous(const R& view) { return view.span_is_contiguous(); }
};

template <class R>
  requires Kokkos::is_reducer<R>::value
struct Target<R> {
  using Value = std::remove_const_t<typename R::value_type>;
  using View = typename R::result_view_type;
  using Space = typename View::memory_space;
  static constexpr bool is_array = false;
  static constexpr bool is_scalar = View::rank() == 0 && std::is_same_v<typename View::value_type, Value>;

  static Value* address(const R& reducer) { return reducer.view().data(); }
  static bool is_variable([[maybe_unused]] const R& reducer) {
    if constexpr (requires { reducer.references_scalar(); })
      return reducer.references_scalar();
    else
      return true;
  }
};

template <class R>
using TargetOf = Target<std::remove_const_t<R>>;
template <class R>
using ValueOf = typename Target<R>::Value;

/// Whether a kernel can store the result. Otherwise the host does.
template <class Exec, class R>
bool kernel_stores(R& result) {
  // Kokkos::Max<double, Device>(variable) names a space that its variable is not in.
  const bool may_be_elsewhere = is_device<Exec> && Kokkos::is_reducer<std::remove_const_t<R>>::value &&
                                TargetOf<R>::is_variable(result);
  return Kokkos::SpaceAccessibility<Exec, typename TargetOf<R>::Space>::accessible &&
         !(may_be_elsewhere &&
           backend::memory_kind(TargetOf<R>::address(result)) == MemoryKind::Unregistered);
}

/// Where values are to be stored. Null stands for nowhere.
template <class... V>
struct Addresses {
  Slots<V*...> slots = {};

  template <int I = 0, class Value>
  KOKKOS_FORCEINLINE_FUNCTION void store(const Value& value) const {
    if constexpr (sizeof...(V) == 1) {
      if (pick<0>(slots) != nullptr) *pick<0>(slots) = value;
    } else if constexpr (I < sizeof...(V)) {
      if (pick<I>(slots) != nullptr) *pick<I>(slots) = pick<I>(value);
      store<I + 1>(value);
    }
  }
};

/// A call's results, divided between those that its kernel stores and those that the host does.
template <class... V>
struct Delivery {
  Addresses<V...> by_kernel;
  Addresses<V...> by_host;
  bool waits;
};

template <class Exec, class... Results>
auto delivery_of(Results&... results) {
  // Kokkos waits for combined results wherever they go.
  const bool waits =
      ((sizeof...(Results) > 1 || TargetOf<Results>::is_variable(results) || !kernel_stores<Exec>(results)) &&
       ...);
  return Delivery<typename TargetOf<Results>::Value...>{
      {{{kernel_stores<Exec>(results) ? TargetOf<Results>::address(results) : nullptr}...}},
      {{{kernel_stores<Exec>(results) ? nullptr : TargetOf<Results>::address(results)}...}},
      waits};
}

}  // namespace stiva::detail
