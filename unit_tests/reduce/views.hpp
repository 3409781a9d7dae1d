// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <vector>

#include <Kokkos_Core.hpp>

namespace stiva::test {

template <class Exec, class T>
Kokkos::View<T*, Exec> view_of(const std::vector<T>& values) {
  const Kokkos::View<T*, Exec> view(Kokkos::view_alloc("values", Kokkos::WithoutInitializing), values.size());
  Kokkos::deep_copy(view, Kokkos::View<const T*, Kokkos::HostSpace>(values.data(), values.size()));
  return view;
}

template <class View>
auto values_of(const View& view) {
  using T = typename View::non_const_value_type;
  std::vector<T> values(view.size());
  Kokkos::deep_copy(Kokkos::View<T*, Kokkos::HostSpace>(values.data(), values.size()), view);
  return values;
}

template <class View>
auto value_of(const View& view) {
  typename View::non_const_value_type value{};
  Kokkos::deep_copy(value, view);
  return value;
}

}  // namespace stiva::test
