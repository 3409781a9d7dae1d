// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <span>

namespace stiva::test {

/// The bits of the sum of x, or of its dot product with y if that is not empty, as MPFR rounds it. Numbers
/// go in and out as bits, so the answer holds when subnormals are being flushed.
std::uint32_t mpfr_bits(std::span<const float> x, std::span<const float> y = {});
std::uint64_t mpfr_bits(std::span<const double> x, std::span<const double> y = {});

}  // namespace stiva::test
