// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include <stiva/detail/copy/operand.hpp>
#include <stiva/detail/memory/copy_ledger.hpp>

namespace stiva::detail::copying {

enum class CopyKind {
  Nothing,  ///< no elements, or onto itself
  OneRun,   ///< both sides are contiguous, in the same order
  Strided,
};

/// Throws std::invalid_argument for a copy that must not be made.
CopyKind check_copy(const char* caller, const Operand& to, const Operand& from, bool converts = false);

std::string describe(const Operand& operand);
[[noreturn]] void refuse_copy(const char* caller, const Operand& to, const Operand& from,
                              const std::string& reason);

CopyDirection direction_of(const Operand& to, const Operand& from);
void trace_copy(const Operand& to, const Operand& from, CopyKind kind);
/// Counts a copy that was queued, and traces it.
void record_copy(const Operand& to, const Operand& from, CopyKind kind);

}  // namespace stiva::detail::copying
