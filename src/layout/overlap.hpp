// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/detail/layout/shape.hpp>

// Exact answers, for arrays that are not empty and have no negative stride.
namespace stiva::detail {

/// Whether a byte belongs to an element of each.
STIVA_API bool share_memory(const Array& a, const Array& b);

/// Whether two indices name the same element.
STIVA_API bool repeats_elements(const Shape& shape);

}  // namespace stiva::detail
