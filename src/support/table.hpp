// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

#include <stiva/errors.hpp>

namespace stiva::detail {

using TableRow = std::vector<std::string>;

/// Indented lines of text: the first column is set to the left, the others to the right.
STIVA_API std::string format_table(const std::vector<TableRow>& rows);

}  // namespace stiva::detail
