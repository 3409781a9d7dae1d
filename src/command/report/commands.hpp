// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "profiler/format/profile.hpp"

// Each returns its exit status, and throws for bad input.
namespace stiva::profiler {

struct ReportOptions {
  std::vector<std::string> files;
  std::vector<std::string> baseline;
  bool json = false;
  std::size_t rows = 10;
  std::size_t callers = 0;
  std::optional<std::string> html;
  std::optional<std::string> trace;
};
int report(const ReportOptions& options);

struct CheckOptions {
  std::vector<std::string> files;
  std::vector<std::string> baseline;
  std::optional<Bytes> max_peak;
  std::optional<Bytes> max_held;
  std::optional<Count> max_allocations;
  double margin_percent = 0;  ///< over the baseline
  std::optional<std::string> region;
  std::optional<std::string> space;
};
int check(const CheckOptions& options);

}  // namespace stiva::profiler
