// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <utility>

#include <Kokkos_Core.hpp>

// A tuple that device code can use. `pick<I>(slots)` is its std::get.

namespace stiva::detail {

template <int I, class T>
struct Slot {
  T held;
};

template <class Indices, class... T>
struct SlotList;
template <int... I, class... T>
struct SlotList<std::integer_sequence<int, I...>, T...> : Slot<I, T>... {};
template <class... T>
using Slots = SlotList<std::make_integer_sequence<int, sizeof...(T)>, T...>;

template <int I, class T>
KOKKOS_FORCEINLINE_FUNCTION T& pick(Slot<I, T>& slot) {
  return slot.held;
}
template <int I, class T>
KOKKOS_FORCEINLINE_FUNCTION const T& pick(const Slot<I, T>& slot) {
  return slot.held;
}

}  // namespace stiva::detail
