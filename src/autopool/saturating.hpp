// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>

namespace stiva::autopool {

/// a - b, or 0 if b is larger.
constexpr std::size_t saturating_sub(std::size_t a, std::size_t b) { return a > b ? a - b : 0; }

}  // namespace stiva::autopool
