// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "profiler/format/profile.hpp"

// Each returns its exit status, and throws for bad input.
namespace stiva::profiler {

inline constexpr int over_budget_status = 1;
inline constexpr int bad_input_status = 2;

struct RunOptions {
  std::string output;
  bool autopool = false;
  std::vector<std::string> command;
};
/// Becomes the program, and so returns only if that cannot be started.
int run(RunOptions options);
/// The same with no profile.
int run_with_autopool(std::vector<std::string> command);

struct ReportOptions {
  std::vector<std::string> files;
  bool json = false;
  std::size_t rows = 10;
  std::size_t callers = 0;
  std::optional<std::string> html;
  std::optional<std::string> trace;
};
int report(const ReportOptions& options);

struct CheckOptions {
  std::vector<std::string> files;
  std::optional<Bytes> max_peak;
  std::optional<Bytes> max_held;
  std::optional<Count> max_allocations;
  std::optional<std::string> region;
  std::optional<std::string> space;
};
int check(const CheckOptions& options);

}  // namespace stiva::profiler
