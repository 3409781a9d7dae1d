// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include <stiva/detail/support/text.hpp>

#include "profiler/command/document.hpp"

namespace stiva::profiler {
namespace {

using detail::printable;

/// A longer cell pushes the rest of its own row along, and leaves the other rows narrow.
constexpr std::size_t max_column_width = 60;

std::size_t width_of(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; });
}

void append_table(std::string& out, const Table& table, std::size_t max_rows) {
  if (table.rows.empty()) return;
  const std::size_t shown = std::min(table.rows.size(), max_rows);
  std::vector<std::vector<std::string>> lines{table.columns};
  for (std::size_t row = 0; row < shown; ++row) {
    lines.emplace_back();
    for (const Cell& cell : table.rows[row]) lines.back().push_back(printable(cell.text));
  }
  std::vector<std::size_t> widths(table.columns.size());
  for (const auto& line : lines)
    for (std::size_t i = 0; i < line.size(); ++i)
      widths[i] = std::max(widths[i], std::min(width_of(line[i]), max_column_width));

  for (const auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::string padding(widths[i] - std::min(widths[i], width_of(line[i])), ' ');
      const bool is_last = i + 1 == line.size();
      out += "  " + (table.rows[0][i].number ? padding + line[i] : is_last ? line[i] : line[i] + padding);
    }
    out += '\n';
  }
  if (shown < table.rows.size())
    out += "  ... and " + std::to_string(table.rows.size() - shown) + " more; --rows 0 shows all\n";
}

}  // namespace

std::string to_terminal_text(const Document& document, std::size_t max_rows) {
  std::string out = printable(document.title + ": " + document.subtitle) + '\n';
  for (const std::string& note : document.notes) out += "Note: " + printable(note) + '\n';
  for (const Section& section : document.sections) {
    if (section.is_detail) continue;
    out += '\n' + printable(section.title) + '\n';
    for (const std::string& paragraph : section.paragraphs) out += "  " + printable(paragraph) + '\n';
    append_table(out, section.table, max_rows);
    for (const std::string& remark : section.remarks) out += "  " + printable(remark) + '\n';
  }
  return out;
}

}  // namespace stiva::profiler
