// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profiler/command/summary.hpp"

// The report's words and tables, which the terminal and the page both show. Its text is raw: whoever shows
// it escapes it.
namespace stiva::profiler {

struct Cell {
  std::string text;
  std::optional<std::uint64_t> number;  ///< what a column of numbers sorts by
};

struct Table {
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
};

struct Section {
  std::string title;
  std::vector<std::string> paragraphs;
  Table table;
  std::vector<std::string> remarks;  ///< after the table
  bool is_detail = false;            ///< for the page only
};

struct Document {
  std::string title;
  std::string subtitle;
  std::vector<std::string> notes;
  std::vector<Section> sections;
};

Document describe(const Summary& summary);

/// At most `max_rows` rows a table.
std::string to_terminal_text(const Document& document, std::size_t max_rows);
std::string to_page(const Document& document, const Summary& summary);

}  // namespace stiva::profiler
