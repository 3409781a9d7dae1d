// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include <stiva/detail/support/text.hpp>

#include "page_text.hpp"
#include "profiler/command/document.hpp"
#include "profiler/command/json_output.hpp"

namespace stiva::profiler {
namespace {

constexpr std::size_t max_rows = 1000;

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

std::string to_html(const Table& table) {
  if (table.rows.empty()) return "";
  std::string html = "<div class=\"scroll\"><table><thead><tr>";
  for (std::size_t i = 0; i < table.columns.size(); ++i)
    html += (table.rows[0][i].number ? "<th class=\"number\">" : "<th>") +
            element("button", table.columns[i]) + "</th>";
  html += "</tr></thead><tbody>\n";
  for (std::size_t row = 0; row < std::min(table.rows.size(), max_rows); ++row) {
    html += "<tr>";
    for (const Cell& cell : table.rows[row])
      html +=
          element("td", cell.text, cell.number ? " data-number=\"" + std::to_string(*cell.number) + '"' : "");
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
  html += to_html(section.table);
  for (const std::string& remark : section.remarks) html += element("p", remark);
  return html + "</section>\n";
}

}  // namespace

std::string to_page(const Document& document, const Summary& summary) {
  std::string html = std::string(page_head) + element("title", document.title + " - Stiva profile") +
                     "\n<style>" + page_style + "</style>\n<main>\n" + element("h1", document.title) +
                     element("p", document.subtitle, " class=\"subtitle\"");
  for (const std::string& note : document.notes) html += element("p", note, " class=\"note\"");
  for (const Section& section : document.sections) {
    html += to_html(section);
    // An attribute, because the text of a script element has no escapes.
    if (&section == &document.sections.front())
      html += element("div", "", R"( id="charts" data-spaces=")" + escaped(to_chart_json(summary)) + '"');
  }
  return html + "</main>\n<script>" + page_script + "</script>\n</html>\n";
}

}  // namespace stiva::profiler
