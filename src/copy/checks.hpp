// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include <stiva/detail/copy/operand.hpp>

namespace stiva::detail::copying {

enum class CopyKind {
  Nothing,     ///< no elements, or onto itself
  Contiguous,  ///< both sides are contiguous, in the same order
  Strided,
};

/// Throws std::invalid_argument for a copy that must not be made.
CopyKind check_copy(const char* caller, const Operand& to, const Operand& from, bool converts = false);

std::string describe(const Operand& operand);
[[noreturn]] void refuse_copy(const char* caller, const Operand& to, const Operand& from,
                              const std::string& reason);

}  // namespace stiva::detail::copying
