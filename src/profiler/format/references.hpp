// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "profiler/format/profile.hpp"

namespace stiva::profiler {

/// Gathers its path on the way out, which costs a sound file nothing.
struct BadField {
  std::string path;
  const char* fault;
};

/// Throws BadField unless every index is in range, and the columns of each table have one length.
void check_references(const Profile& profile);

}  // namespace stiva::profiler
