// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include <stiva/detail/scatter/device.hpp>
#include <stiva/detail/scatter/host.hpp>

namespace stiva::detail::scattering {

/// Calls `functor(sinks, indices...)` over the policy, and combines what it adds into the outputs.
template <class Policy, class Functor, class Reporter, class... Destinations>
void scatter(const std::string& label, const Policy& policy, const Functor& functor, const Reporter& faults,
             const Destinations&... outputs) {
  using Exec = typename Policy::execution_space;
  using Job = ScatterJob<decltype(box_of(policy)), Functor, Reporter, Destinations...>;
  const Job job{box_of(policy), {{outputs}...}, functor, faults};
  if (job.box.size() == 0) return;
  Launcher<Exec> launcher(policy.space());
  if constexpr (is_device<Exec>)
    scatter_on_device(label, launcher, job, typename Job::Indices());
  else
    scatter_on_host(label, launcher, job, typename Job::Indices());
}

struct ClearWords {
  std::uint64_t* words;
  KOKKOS_FUNCTION void operator()(std::int64_t i) const { words[i] = 0; }
};

/// Workspace that is all zero, for sums in any order.
template <class Exec>
std::uint64_t* cleared_words(const char* label, const Exec& exec, Workspace<Exec>& workspace,
                             std::int64_t count) {
  auto* const words = static_cast<std::uint64_t*>(workspace.device(count * sizeof(std::uint64_t), label));
  Kokkos::parallel_for(label, Range<Exec>(exec, 0, count), ClearWords{words});
  return words;
}

}  // namespace stiva::detail::scattering
