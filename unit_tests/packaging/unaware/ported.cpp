// SPDX-License-Identifier: Apache-2.0
// The edits that the profiler advises, in a project that has Stiva through the drop-in's option alone.
#include <cstdio>

#include <Kokkos_Core.hpp>

#include <stiva/stiva.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard guard(argc, argv);
  using Vector = Kokkos::View<double*>;
  const Kokkos::DefaultExecutionSpace exec;
  stiva::ScratchLock scratch(exec);
  const Vector lent = scratch.view<Vector>("lent", 100);
  const Vector unfenced = stiva::make_buffer<Vector>(exec, "unfenced", 100).owning_view();
  const auto pooled = stiva::pooled_view<Vector>("pooled", 100);
  stiva::deep_copy(exec, lent, 2.0);
  stiva::deep_copy(exec, unfenced, lent);
  std::printf("ported: %g\n", stiva::sum(exec, unfenced) + stiva::sum(exec, pooled));
}
