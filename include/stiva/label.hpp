// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <string_view>
#include <type_traits>

namespace stiva {

/// A parameter that takes any string, and notes the line that passed it, for STIVA_CHECK's messages.
/// A function that takes scratch on its caller's behalf can take a Label and pass it on. It does not own its
/// text.
struct Label {
  /// A null pointer is an empty label.
  Label(const char* label, const char* caller_file = __builtin_FILE(), int caller_line = __builtin_LINE())
      : text(label != nullptr ? label : ""), file(caller_file), line(caller_line) {}

  /// From a std::string, or any class that converts to a std::string_view.
  template <class String>
    requires(std::is_class_v<String> && std::is_convertible_v<const String&, std::string_view>)
  Label(const String& label, const char* caller_file = __builtin_FILE(), int caller_line = __builtin_LINE())
      : text(label), file(caller_file), line(caller_line) {}

  std::string_view text;  ///< valid while the caller's string is
  const char* file;       ///< of the caller
  int line;               ///< in that file
};

}  // namespace stiva
