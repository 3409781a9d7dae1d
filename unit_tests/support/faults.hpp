// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stdexcept>
#include <string>

#include <stiva/detail/support/settings.hpp>

#include "support/backends.hpp"

namespace stiva::test {

/// A host throws. A device stops the program, or throws too under STIVA_CHECK.
template <class Exec, class Call>
void expect_fault(const std::string& message, const Call& call) {
  if (is_device<Exec> && !detail::settings().check) {
    EXPECT_DEATH((call(), Kokkos::fence()), testing::HasSubstr(message));
  } else {
    EXPECT_THAT(call, throws<std::invalid_argument>(message));
  }
}

}  // namespace stiva::test
