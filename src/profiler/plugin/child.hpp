// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace stiva::profiler {

/// Runs a command in a child process and returns what it prints, calling `meanwhile` as it waits. A child
/// that is silent for a minute is killed. The result is empty if the command cannot be started.
std::string output_of(std::vector<std::string> command, const std::function<void()>& meanwhile);

}  // namespace stiva::profiler
