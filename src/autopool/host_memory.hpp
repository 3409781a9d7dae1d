// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string>

// What Linux says of the host's memory. Each call reads files under `root`, which tests can move.
namespace stiva::autopool {

/// What this process could still use: the least that the machine, its control groups and ulimit -v leave.
std::size_t available_host_bytes(const std::string& root = "");

std::size_t resident_bytes(const std::string& root = "");

}  // namespace stiva::autopool
