// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

namespace stiva::pool {

/// Poison that is used as an index crashes the program, far from any check. From now on a segmentation fault
/// first prints `hint`, in place of any earlier one. A device's fault ends in an abort, so `covers_aborts`
/// extends that to those. Thread-safe.
void set_crash_hint(std::string_view hint, bool covers_aborts);

/// For an abort that has its own message.
void clear_crash_hint();

}  // namespace stiva::pool
