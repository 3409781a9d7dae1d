// SPDX-License-Identifier: Apache-2.0
#pragma once

// What the stiva command tells the library that it preloads.
namespace stiva::autopool {

/// The user's switch, which the command turns on.
inline constexpr const char* switch_variable = "STIVA_AUTOPOOL";

/// Set by a plain `stiva run`: cache nothing, unless the program itself links the library.
inline constexpr const char* watch_variable = "STIVA_AUTOPOOL_WATCH";

/// The id of the process that the command became. Its children say less when they had nothing to cache.
inline constexpr const char* process_variable = "STIVA_AUTOPOOL_PROCESS";

}  // namespace stiva::autopool
