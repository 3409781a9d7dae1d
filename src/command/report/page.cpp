// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include <fmt/core.h>

#include <stiva/detail/support/text.hpp>

#include "command/report/document.hpp"
#include "page_text.hpp"

namespace stiva::profiler {
namespace {

constexpr std::size_t max_rows = 1000;
constexpr std::size_t longest_unwrapped_text = 20;
constexpr std::size_t longest_plain_text = 48;

/// Text for the inside of an element or of a quoted attribute.
std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : detail::printable(text)) {
    if (std::string_view("&<>\"'").find(letter) == std::string_view::npos)
      html += letter;
    else
      html += "&#" + std::to_string(letter) + ';';
  }
  return html;
}

std::string element(const std::string& tag, std::string_view text, const std::string& attributes = "") {
  return '<' + tag + attributes + '>' + escaped(text) + "</" + tag + '>';
}

/// A qualified name breaks after "::" where it can.
std::string wrapped_cell(std::string_view text) {
  std::string html = "<td class=\"wrapped\">";
  for (const char letter : escaped(text)) {
    html += letter;
    if (html.ends_with("::")) html += "<wbr>";
  }
  return html + "</td>";
}

/// The style sheet shortens a long text, and opening it shows the whole.
std::string to_html(const Cell& cell) {
  if (cell.number) return element("td", cell.text, fmt::format(" data-number=\"{}\"", *cell.number));
  if (cell.more.empty() && cell.text.size() <= longest_unwrapped_text) return element("td", cell.text);
  if (cell.more.empty() && cell.text.size() <= longest_plain_text) return wrapped_cell(cell.text);
  std::string html = "<td><div class=\"shortened\"><details>" + element("summary", cell.text);
  for (const std::string& line : cell.more) html += element("div", line);
  return html + "</details></div></td>";
}

std::string to_html(const Table& table) {
  if (table.rows.empty()) return "";
  std::string html = "<div class=\"scroll\" tabindex=\"0\"><table><thead><tr>";
  for (std::size_t i = 0; i < table.columns.size(); ++i)
    html += (table.rows[0][i].number ? "<th class=\"number\">" : "<th>") +
            element("button", table.columns[i]) + "</th>";
  html += "</tr></thead><tbody>\n";
  for (std::size_t row = 0; row < std::min(table.rows.size(), max_rows); ++row) {
    html +=
        table.depths.empty() ? "<tr>" : "<tr style=\"--depth:" + std::to_string(table.depths[row]) + "\">";
    for (const Cell& cell : table.rows[row]) html += to_html(cell);
    html += "</tr>\n";
  }
  html += "</tbody></table></div>\n";
  if (table.rows.size() > max_rows)
    html +=
        element("p", "... and " + std::to_string(table.rows.size() - max_rows) + " more; --json has all.");
  return html;
}

std::string to_html(const Section& section) {
  std::string html = "<section>" + element("h2", section.title);
  for (const std::string& paragraph : section.paragraphs) html += element("p", paragraph);
  std::string code;
  for (const std::string& line : section.code) code += escaped(line) + '\n';
  if (!code.empty()) html += "<pre>" + code + "</pre>";
  html += to_html(section.table);
  for (const std::string& remark : section.remarks) html += element("p", remark);
  return html + "</section>\n";
}

/// JSON in ASCII for a script element, whose text has no escapes of its own. A '<' can only be in a string.
std::string data_element(std::string_view json) {
  std::string html = R"(<div id="charts"></div><script id="data" type="application/json">)";
  for (const char letter : json) html += letter == '<' ? "\\u003c" : std::string(1, letter);
  return html + "</script>\n";
}

}  // namespace

std::string to_page(const Document& document, const std::string& charts) {
  std::string html = std::string(page_head) + element("title", document.title + " - Stiva profile") +
                     "\n<style>" + page_style + "</style>\n<main>\n" + element("h1", document.title) +
                     element("p", document.subtitle, " class=\"subtitle\"");
  for (const std::string& note : document.notes) html += element("p", note, " class=\"note\"");
  for (const Section& section : document.sections) {
    if (section.shown != Section::Shown::OnTerminal) html += to_html(section);
    if (section.precedes_charts) html += data_element(charts);
  }
  return html + "</main>\n<script>" + page_script + "</script>\n</html>\n";
}

}  // namespace stiva::profiler
