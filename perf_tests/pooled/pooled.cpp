// SPDX-License-Identifier: Apache-2.0
#include <stiva/pooled_view.hpp>

#include "pool/baselines.hpp"

namespace stiva::perf {
namespace {

using Vector = Kokkos::View<double*>;

/// Made and dropped.
void pooled_against_kokkos(benchmark::State& state) {
  const Exec exec;
  const std::size_t count = at_run_time(1 << 17);
  bool got_memory = true;
  compare(
      state, on_a_gpu(20), [&] { got_memory &= is_real(pooled_view<Vector>(exec, "pooled", count).data()); },
      [&] {
        got_memory &=
            is_real(Vector(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "plain"), count).data());
      });
  require(state, got_memory && usage().in_use == 0, "a request gave no memory, or was not released");
}

/// Either the View alone, of a buffer that lasts, or the two together.
void owning_against_buffer(benchmark::State& state, bool makes_the_buffer) {
  const Exec exec;
  const std::size_t count = at_run_time(1 << 17);
  const auto buffer = [&] { return make_buffer<double*>(exec, "buffer", count); };
  const auto lasting = buffer();
  bool got_memory = true;
  compare(
      state, at_least(0.5),
      [&] {
        got_memory &= is_real((makes_the_buffer ? buffer().owning_view() : lasting.owning_view()).data());
      },
      [&] { got_memory &= is_real(buffer().data()); });
  require(state, got_memory && lasting.use_count() == 1, "a request gave no memory, or was not released");
}

const bool are_added = add_benchmark("pooled_view/1MiB/vs_kokkos_view", pooled_against_kokkos) &&
                       add_benchmark("owning_view/vs_buffer",
                                     [](benchmark::State& state) { owning_against_buffer(state, false); }) &&
                       add_benchmark("buffer_and_owning_view/vs_buffer",
                                     [](benchmark::State& state) { owning_against_buffer(state, true); });

}  // namespace
}  // namespace stiva::perf
