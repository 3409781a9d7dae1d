// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/support/text.hpp>

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>

#include "support/words.hpp"

namespace stiva::detail {
namespace {

constexpr std::string_view unit_prefixes = "kmgtp";

std::size_t bytes_in_unit(std::string_view typed) {
  const std::string unit = lower_case(typed);
  if (unit.empty() || unit == "b" || unit == "byte" || unit == "bytes") return 1;
  const std::size_t power = unit_prefixes.find(unit[0]);
  const std::string suffix = unit.substr(1);
  if (power == std::string_view::npos ||
      !(suffix.empty() || suffix == "b" || suffix == "i" || suffix == "ib"))
    throw std::invalid_argument(quote(typed) + " is not a unit; write a size such as 512MB or 1.5GiB");
  std::size_t bytes = 1;
  for (std::size_t i = 0; i <= power; ++i) bytes *= suffix == "b" ? 1000 : 1024;
  return bytes;
}

}  // namespace

std::size_t parse_size(std::string_view text) {
  text = trimmed(text);
  if (text.empty() || (text[0] != '.' && (text[0] < '0' || text[0] > '9')))
    throw std::invalid_argument(quote(text) + " is not a size; write one such as 512MB or 1.5GiB");
  const char* const end = text.data() + text.size();
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc{}) throw std::invalid_argument(quote(text) + " does not start with a usable number");
  const std::size_t unit = bytes_in_unit(trimmed({rest, end}));
  const double bytes = number * static_cast<double>(unit);
  if (bytes >= 0x1p63) throw std::invalid_argument(quote(text) + " is more than a machine can address");
  if (unit == 1 && bytes != std::floor(bytes))
    throw std::invalid_argument(quote(text) + " is a fraction of a byte; add a unit such as GiB");
  return static_cast<std::size_t>(std::round(bytes));
}

std::string format_size(std::size_t bytes) {
  if (bytes < 1024) return std::to_string(bytes) + " B";
  constexpr std::array units{" KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
  double value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; value >= 1023.995; ++unit) value /= 1024;
  std::array<char, 16> digits{};
  char* end =
      std::to_chars(digits.data(), digits.data() + digits.size(), value, std::chars_format::fixed, 2).ptr;
  return std::string(digits.data(), end) + units.at(unit);
}

std::string format_size_setting(std::size_t bytes) {
  constexpr std::size_t mebibyte = 1 << 20;
  return std::to_string(bytes / mebibyte + (bytes % mebibyte != 0 ? 1 : 0)) + "MiB";
}

std::string printable(std::string_view text) {
  constexpr std::string_view hex = "0123456789abcdef";
  // UTF-8 spells the controls U+0080 to U+009F as C2 80 to C2 9F.
  const auto starts_wide_control = [&](std::size_t i) {
    return i + 1 < text.size() && text[i] == '\xc2' &&
           (static_cast<std::uint8_t>(text[i + 1]) & 0xe0) == 0x80;
  };
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<std::uint8_t>(text[i]);
    if (byte == '\n')
      result += "\\n";
    else if (byte < 0x20 || byte == 0x7f || starts_wide_control(i) || (i > 0 && starts_wide_control(i - 1)))
      result += {'\\', 'x', hex[byte >> 4], hex[byte & 15]};
    else
      result += text[i];
  }
  return result;
}

std::string quote(std::string_view text) { return '"' + printable(text) + '"'; }

}  // namespace stiva::detail
