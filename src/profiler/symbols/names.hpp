// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace stiva::profiler {

/// How much of the text after "operator" belongs to the name, though it looks like a bracket or a space.
inline std::size_t operator_length(std::string_view rest) {
  for (const std::string_view symbol : {"()", "[]", "<=>", "<<", ">>", "->", "<", ">", " "})
    if (rest.starts_with(symbol)) return symbol.size();
  return 0;
}

/// "ns::Solver::step" of "void ns::Solver<int>::step<3>(double) const [clone .cold]". With its arguments, a
/// name in a Kokkos program runs to thousands of characters.
inline std::string short_function_name(std::string_view name) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  std::string result;
  for (int depth = 0; !name.empty();) {
    std::size_t length = 1;
    const char letter = name.front();
    if (name.starts_with(anonymous)) {
      length = anonymous.size();
    } else if (name.starts_with("operator") && name.size() > 8 &&
               (result.empty() || result.back() == ':' || result.back() == ' ' || depth > 0)) {
      length = 8 + operator_length(name.substr(8));
      if (depth == 0) result += name.substr(0, length);
    } else if (letter == '<' || letter == '(' || letter == '[') {
      ++depth;
    } else if (letter == '>' || letter == ')' || letter == ']') {
      depth = std::max(depth - 1, 0);
    } else if (depth == 0 && letter == ' ') {
      const std::string_view rest = name.substr(1);
      if (rest.starts_with("const") || rest.starts_with("volatile") || rest.starts_with('&'))
        length = std::min(name.size(), name.find_first_of(" :", 1));
      else if (rest.starts_with(anonymous) || rest.find_first_of("[<(") != 0)
        result.clear();  // that was the return type
    } else if (depth == 0) {
      result += letter;
    }
    name.remove_prefix(length);
  }
  return result;
}

}  // namespace stiva::profiler
