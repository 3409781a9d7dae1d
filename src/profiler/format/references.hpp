// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "profiler/format/profile.hpp"

namespace stiva::profiler {

/// Thrown for a damaged value. Each reader that it passes through puts its key in front of `path`, so no path
/// is built for a sound file.
struct BadField {
  std::string path;
  const char* fault;
};

/// Throws BadField unless every index is in range, and the columns of each table have one length.
void check_references(const Profile& profile);

}  // namespace stiva::profiler
