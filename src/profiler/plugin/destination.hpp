// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "profiler/format/profile.hpp"

namespace stiva::profiler {

/// Which process this is, and the file that its profile goes to. What cannot be written is a warning.
class Destination {
 public:
  /// Claims the file at once. A crash then leaves a profile that is cut off, and not the one of an earlier
  /// run, which `stiva check` would pass.
  Destination();

  void write(Profile profile, bool finalized) const;

 private:
  std::string run_;
  Process process_;
  std::string path_;
};

}  // namespace stiva::profiler
