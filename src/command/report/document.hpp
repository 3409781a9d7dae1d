// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command/report/changes.hpp"
#include "command/report/summary.hpp"

// The report's words and tables, which the terminal and the page both show. Its text is raw: whoever shows
// it escapes it.
namespace stiva::profiler {

struct Cell {
  std::string text;
  std::optional<double> number = {};   ///< what a column of numbers sorts by
  std::vector<std::string> more = {};  ///< lines that the page shows on request
};

struct Table {
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows = {};
  std::vector<std::size_t> depths = {};  ///< of each row, if the table is a tree
};

struct Section {
  enum class Shown { Always, OnPage, OnTerminal };

  std::string title;
  std::vector<std::string> paragraphs = {};
  std::vector<std::string> code = {};  ///< lines to type
  Table table = {};
  std::vector<std::string> remarks = {};  ///< after the code and the table
  Shown shown = Shown::Always;
  bool precedes_charts = false;
};

struct Document {
  std::string title;
  std::string subtitle;
  std::vector<std::string> notes;
  std::vector<Section> sections;
};

/// `callers` is how many of them the terminal lists for each temporary.
Document describe(const Summary& summary, const std::optional<Changes>& changes, std::size_t callers);

/// What each step would save, and what to write for it.
std::vector<Section> describe_steps(const Summary& summary);
Section describe_edits(const Summary& summary);
std::vector<Section> describe_changes(const Changes& changes);

/// Where the time goes, in costs.cpp.
Section describe_operations(const Summary& summary);
Section describe_temporaries(const Summary& summary);
Section describe_callers(const Summary& summary, std::size_t callers);
Section describe_phases(const Summary& summary);

/// What was live, in peaks.cpp.
Section describe_last_moment(const Summary& summary);
std::vector<Section> describe_peaks(const Summary& summary);

/// At most `max_rows` rows a table.
std::string to_terminal_text(const Document& document, std::size_t max_rows);
std::string to_page(const Document& document, const std::string& charts);

}  // namespace stiva::profiler
