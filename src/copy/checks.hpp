// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/detail/copy/operand.hpp>

namespace stiva::detail::copying {

enum class CopyKind {
  Nothing,  ///< no elements, or onto itself
  OneRun,   ///< both sides are contiguous, in the same order
  Strided,
};

/// Throws std::invalid_argument for a copy that must not be made.
CopyKind check_copy(const char* caller, const Operand& to, const Operand& from, bool converts = false);

/// Counts a copy that was queued, and traces it.
void record_copy(const Operand& to, const Operand& from, CopyKind kind);

}  // namespace stiva::detail::copying
