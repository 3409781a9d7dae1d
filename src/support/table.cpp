// SPDX-License-Identifier: Apache-2.0
#include "support/table.hpp"

#include <algorithm>

namespace stiva::detail {
namespace {

/// One long label must not push every row's figures off the screen.
constexpr std::size_t widest_column = 60;

std::size_t characters_in(const std::string& utf8) {
  return static_cast<std::size_t>(
      std::count_if(utf8.begin(), utf8.end(), [](unsigned char byte) { return (byte & 0xc0) != 0x80; }));
}

}  // namespace

std::string format_table(const std::vector<TableRow>& rows, const std::vector<Align>& alignments) {
  std::vector<std::size_t> widths;
  for (const TableRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::clamp(characters_in(row[i]), widths[i], widest_column);
  }
  std::string text;
  for (const TableRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - std::min(widths[i], characters_in(row[i])), ' ');
      const bool is_left = i < alignments.size() ? alignments[i] == Align::Left : i == 0;
      text += i == 0 ? "  " : "   ";
      text += is_left ? row[i] + (i + 1 < row.size() ? padding : "") : padding + row[i];
    }
    text += '\n';
  }
  return text;
}

}  // namespace stiva::detail
