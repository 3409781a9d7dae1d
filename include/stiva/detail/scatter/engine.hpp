// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string>

#include <stiva/detail/scatter/device.hpp>
#include <stiva/detail/scatter/host.hpp>

namespace stiva::detail::scattering {

/// Combines what the functor adds into the cells. Under STIVA_CHECK it waits, and returns an index that was
/// out of range.
template <class Combine, int Rank, class Policy, class Functor, class T>
std::optional<Fault> scatter(const std::string& label, const Policy& policy, const Functor& functor,
                             const Cells<T>& cells) {
  using Exec = typename Policy::execution_space;
  using Box = decltype(box_of(policy));
  const Box box = box_of(policy);
  if (box.size() == 0) return std::nullopt;
  Launcher<Exec> launcher(policy.space());
  const ScatterJob<T, Combine, Rank, Box, typename Policy::work_tag, Functor> job{
      box, {cells, FaultLog(launcher)}, functor};
  if constexpr (is_device<Exec>)
    scatter_on_device(label, launcher, job);
  else
    scatter_on_host(label, launcher, job);
  return job.output.faults.read(policy.space());
}

}  // namespace stiva::detail::scattering
