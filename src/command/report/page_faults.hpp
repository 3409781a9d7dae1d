// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "profiler/format/profile.hpp"

namespace stiva::profiler {

/// What the first touch of a fresh host page cost this run, on average, in nanoseconds of wall-clock time.
double time_per_fresh_page(const Profile& profile);

}  // namespace stiva::profiler
