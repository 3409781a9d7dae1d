// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/detail/memory/copy_ledger.hpp>

#include "copy/checks.hpp"

// What copy_counts() and STIVA_TRACE learn of a copy.
namespace stiva::detail::copying {

CopyDirection direction_of(const Operand& to, const Operand& from);

/// Prints the copy's line on standard error.
void trace_copy(const Operand& to, const Operand& from, CopyKind kind);

/// Counts a copy that was queued, and traces it under STIVA_TRACE.
void record_copy(const Operand& to, const Operand& from, CopyKind kind);

}  // namespace stiva::detail::copying
