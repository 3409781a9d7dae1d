// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace stiva::perf {

/// Runs a command, and returns its standard output and error. Throws them if it fails.
inline std::string output_of(const std::vector<std::string>& command) {
  std::string line = "exec 2>&1";
  for (const std::string& word : command) {
    line += " '";
    for (const char letter : word) line += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    line += '\'';
  }
  FILE* const pipe = popen(line.c_str(), "r");  // NOLINT(bugprone-command-processor)
  std::string output;
  for (int letter = 0; pipe != nullptr && (letter = std::fgetc(pipe)) != EOF;)
    output += static_cast<char>(letter);
  if (pipe == nullptr || pclose(pipe) != 0) throw std::runtime_error(line + " failed: " + output);
  return output;
}

}  // namespace stiva::perf
