// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stdexcept>
#include <vector>

#include <Kokkos_Core.hpp>

// Tests set and inspect Views with Kokkos' own copy, which waits for all work.
namespace stiva::test {

/// As bytes, so that Kokkos' copy is compiled once for all types.
template <class ToSpace, class FromSpace, class T>
void copy_elements(T* to, const T* from, std::size_t count) {
  Kokkos::deep_copy(
      Kokkos::View<char*, ToSpace>(reinterpret_cast<char*>(to), count * sizeof(T)),
      Kokkos::View<const char*, FromSpace>(reinterpret_cast<const char*>(from), count * sizeof(T)));
}

/// Writes the values to the start of the View's memory.
template <class View>
View holding(const View& view, const std::vector<typename View::value_type>& values) {
  if (values.size() > view.span()) throw std::length_error("the test has more values than its View holds");
  copy_elements<typename View::memory_space, Kokkos::HostSpace>(view.data(), values.data(), values.size());
  return view;
}

template <class Exec, class T>
Kokkos::View<T*, Exec> view_of(const std::vector<T>& values) {
  return holding(
      Kokkos::View<T*, Exec>(Kokkos::view_alloc("values", Kokkos::WithoutInitializing), values.size()),
      values);
}

/// In the order of memory.
template <class View>
auto values_of(const View& view) {
  if (view.span() != view.size()) throw std::logic_error("the test's View has gaps");
  std::vector<typename View::non_const_value_type> values(view.size());
  copy_elements<Kokkos::HostSpace, typename View::memory_space>(values.data(), view.data(), values.size());
  return values;
}

template <class View>
auto value_of(const View& view) {
  typename View::non_const_value_type value{};
  Kokkos::deep_copy(value, view);
  return value;
}

}  // namespace stiva::test
