// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stdexcept>
#include <string>

namespace stiva::perf {

/// From the output of one variant: the first number of the row that says its result is right.
inline double microseconds_per_step(const std::string& output) {
  const std::size_t verdict = output.find(" right\n");
  if (verdict == std::string::npos)
    throw std::runtime_error("the mini-application has no right result: " + output);
  return std::stod(output.substr(output.find_first_of("0123456789", output.rfind('\n', verdict))));
}

}  // namespace stiva::perf
