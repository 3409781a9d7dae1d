// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

#include <stiva/errors.hpp>

namespace stiva::detail {

using TableRow = std::vector<std::string>;

enum class Align { Left, Right };

/// Indented lines of text. Where `alignments` ends, the first column is set to the left and the others to the
/// right.
STIVA_API std::string format_table(const std::vector<TableRow>& rows,
                                   const std::vector<Align>& alignments = {});

}  // namespace stiva::detail
