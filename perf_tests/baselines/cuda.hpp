// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>

// Defined in a CUDA build only.
namespace stiva::perf {

void check(bool succeeded);

/// What the device takes for the work that `launch` queues, when it never waits for the host.
double device_seconds(const std::function<void()>& launch);

}  // namespace stiva::perf
