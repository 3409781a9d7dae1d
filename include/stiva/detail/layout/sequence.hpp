// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include <stiva/detail/layout/value_types.hpp>
#include <stiva/detail/layout/view_kinds.hpp>

namespace stiva::detail {

/// The elements of any View of rank 1, from 0, so that a kernel depends on the value type alone.
template <class T>
struct Sequence {
  T* data;
  std::int64_t stride;
  std::int64_t size;

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](std::int64_t index) const { return data[index * stride]; }
};

template <class View>
Sequence<ElementOf<View>> sequence_of(const View& view) {
  const Shape shape = shape_of(view);
  return {const_cast<ElementOf<View>*>(view.data()), shape.stride[0], shape.extent[0]};
}

}  // namespace stiva::detail
