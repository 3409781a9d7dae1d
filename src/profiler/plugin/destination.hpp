// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "profiler/format/profile.hpp"

namespace stiva::profiler {

/// The file that this process' profile goes to. A failure to write it is only a warning.
class Destination {
 public:
  /// Claims the file at once, with the profile of a run that has only just begun. The one of an earlier run
  /// must not stay, for `stiva check` would pass it.
  Destination();

  /// False for a pipe or a device, which gets no checkpoints.
  bool is_replaceable() const { return is_replaceable_; }

  /// Fills in the process and replaces the file in one step. It warns of the first failure.
  bool write(Profile& profile);
  void announce(const End& end) const;

 private:
  void fill_in(Profile& profile) const;
  bool claim();
  void warn(int error);

  std::string run_;
  Process process_;
  std::string path_;
  bool is_replaceable_ = true;
  bool has_warned_ = false;
};

}  // namespace stiva::profiler
