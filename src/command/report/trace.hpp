// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "profiler/format/profile.hpp"

namespace stiva::profiler {

/// Chrome's trace format, with a process for each rank. Each counts time from its own Kokkos::initialize.
class Trace {
 public:
  void add(const Profile& profile, Count rank);
  std::string finish();

 private:
  std::string events_;
  Count processes_ = 0;
};

}  // namespace stiva::profiler
