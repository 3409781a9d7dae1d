// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/detail/launch/launcher.hpp>
#include <stiva/detail/reduce/device_segments.hpp>
#include <stiva/detail/reduce/host_segments.hpp>

namespace stiva::detail::reduction {

/// Runs the job in the kernels for `exec`'s kind of processor.
template <class Exec, class Terms, class Index>
void reduce_segments(const char* label, const Exec& exec, const SegmentJob<Terms, Index>& job) {
  Launcher launcher(exec);
  if constexpr (is_device<Exec>)
    reduce_segments_on_device(label, launcher, job);
  else
    reduce_segments_on_host(label, launcher, job);
}

}  // namespace stiva::detail::reduction
