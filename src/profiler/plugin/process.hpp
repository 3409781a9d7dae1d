// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "profiler/format/profile.hpp"

namespace stiva::profiler {

/// Of the environment. Empty if it is not set.
std::string variable(const char* name);

/// Which process this is, with its rank if a launcher has given it one.
Process describe_process();

}  // namespace stiva::profiler
