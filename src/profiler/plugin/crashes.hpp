// SPDX-License-Identifier: Apache-2.0
#pragma once

namespace stiva::profiler {

using SaveProfile = void (*)(int signal, const char* message);

/// Calls `save(signal, message)` when a signal or an uncaught exception is about to end the program, and then
/// lets that take its course. `message` is null for a signal, and `save` must then be async-signal-safe.
void watch_for_crashes(SaveProfile save);

}  // namespace stiva::profiler
