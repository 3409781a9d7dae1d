// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include <stiva/detail/support/text.hpp>

#include "command/report/document.hpp"
#include "support/table.hpp"

namespace stiva::profiler {
namespace {

using detail::printable;

/// format_table pads no column to more than this, so a longer cell would push the rest of its row aside.
constexpr std::size_t widest_cell = 60;

/// A long cell ends its line, and the cells after it go on the next, in their columns.
void add_row(const detail::TableRow& cells, std::vector<detail::TableRow>& lines) {
  lines.emplace_back();
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (i > 0 && cells[i - 1].size() > widest_cell) lines.emplace_back(i);
    lines.back().push_back(cells[i]);
  }
}

/// With `is_opened`, the further lines of a row's last cell follow it.
std::string table_text(const Table& table, std::size_t max_rows, bool is_opened) {
  if (table.rows.empty()) return "";
  const std::size_t shown = std::min(table.rows.size(), max_rows);
  std::vector<detail::TableRow> lines{table.columns};
  for (std::size_t row = 0; row < shown; ++row) {
    detail::TableRow line;
    for (const Cell& cell : table.rows[row]) line.push_back(printable(cell.text));
    if (!table.depths.empty()) line.front().insert(0, 2 * table.depths[row], ' ');
    add_row(line, lines);
    if (!is_opened) continue;
    for (const std::string& more : table.rows[row].back().more)
      lines.emplace_back(table.columns.size()).back() = printable(more);
  }
  std::vector<detail::Align> alignments;
  for (const Cell& cell : table.rows.front())
    alignments.push_back(cell.number ? detail::Align::Right : detail::Align::Left);
  std::string text = detail::format_table(lines, alignments);
  if (shown < table.rows.size())
    text += "  ... and " + std::to_string(table.rows.size() - shown) + " more; --rows 0 shows all\n";
  return text;
}

}  // namespace

std::string to_terminal_text(const Document& document, std::size_t max_rows) {
  std::string out = printable(document.title + ": " + document.subtitle) + '\n';
  for (const std::string& note : document.notes) out += "Note: " + printable(note) + '\n';
  for (const Section& section : document.sections) {
    if (section.shown == Section::Shown::OnPage) continue;
    out += '\n' + printable(section.title) + '\n';
    for (const std::string& paragraph : section.paragraphs) out += "  " + printable(paragraph) + '\n';
    for (const std::string& line : section.code) out += "      " + printable(line) + '\n';
    out += table_text(section.table, max_rows, section.shown == Section::Shown::OnTerminal);
    for (const std::string& remark : section.remarks) out += "  " + printable(remark) + '\n';
  }
  return out;
}

}  // namespace stiva::profiler
