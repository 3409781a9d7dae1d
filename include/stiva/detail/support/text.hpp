// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <stiva/errors.hpp>

namespace stiva::detail {

/// Reads "2GiB", "2 gb" or "1.5G". KB, MB... are powers of 1000; K, KiB, M, MiB... are powers of 1024.
/// Throws std::invalid_argument that says what is wrong.
STIVA_API std::size_t parse_size(std::string_view text);

/// "512 B", "1.50 MiB".
STIVA_API std::string format_size(std::size_t bytes);

/// The smallest whole number of MiB that holds `bytes`, as parse_size reads it: "12MiB".
STIVA_API std::string format_size_setting(std::size_t bytes);

/// A user's text with its control characters escaped, so that it stays text on a terminal.
STIVA_API std::string printable(std::string_view text);

/// printable(text) in double quotes.
STIVA_API std::string quote(std::string_view text);

}  // namespace stiva::detail
