// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <gtest/gtest.h>

namespace stiva::test {

/// A property test's own seed, unless --gtest_random_seed=N asks for other inputs.
inline unsigned seed_from(unsigned own) { return own + 1000U * GTEST_FLAG_GET(random_seed); }

}  // namespace stiva::test
