// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <numeric>
#include <vector>

#include <stiva/detail/support/settings.hpp>

#include "support/backends.hpp"
#include "support/views.hpp"

// Small Views of integers, in any space, for tests of where data goes.
namespace stiva::test {

using DefaultSpace = DefaultExec::memory_space;
using Values = std::vector<int>;

template <class Space>
using Ints = Kokkos::View<int*, Space>;
template <class Space>
using Cube = Kokkos::View<int***, Kokkos::LayoutLeft, Space>;

inline bool is_checking() { return detail::settings().check; }

inline Values counting(std::size_t count, int first = 0) {
  Values values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

template <class Space>
Ints<Space> ints(const std::string& label, const Values& values) {
  return holding(Ints<Space>(label, values.size()), values);
}

/// Every `step`th element, from `first` on.
template <class Space>
auto every(const Ints<Space>& view, std::size_t step, std::size_t first = 0) {
  return Kokkos::View<int*, Kokkos::LayoutStride, Space>(
      view.data() + first, Kokkos::LayoutStride((view.size() - first + step - 1) / step, step));
}

}  // namespace stiva::test
