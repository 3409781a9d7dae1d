// SPDX-License-Identifier: Apache-2.0
#include <cmath>
#include <random>

#include "common.hpp"

namespace stiva::perf {
namespace {

void warm_buffer(benchmark::State& state, const Exec& exec) {
  const std::size_t count = at_run_time(10'000);
  const SystemAllocator system(exec);
  bool got_memory = true;
  compare(
      state, SystemAllocator::is_cuda ? at_least(5) : no_target,
      [&] { got_memory &= make_buffer<double*>(exec, "buffer", count).data() != nullptr; },
      [&] {
        void* memory = system.allocate(count * sizeof(double));
        got_memory &= is_real(memory);
        system.free(memory);
      });
  require(state, got_memory && usage().in_use == 0, "a request gave no memory, or was not released");
}

void warm_pinned_buffer(benchmark::State& state) {
  const Exec exec;
  const std::size_t count = at_run_time(1 << 20);
  bool got_memory = true;
  compare(
      state, at_least(1000),
      [&] { got_memory &= make_pinned_buffer<double*>(exec, "pinned", count).data() != nullptr; },
      [&] {
        const Kokkos::View<double*, Kokkos::SharedHostPinnedSpace> view(
            Kokkos::view_alloc(Kokkos::WithoutInitializing, "pinned"), count);
        got_memory &= view.data() != nullptr;
      });
  require(state, got_memory, "a request gave no memory");
}

/// Each step replaces one of the live buffers, chosen at random, by one of 1 KiB to 64 MiB.
void random_buffers(benchmark::State& state, std::size_t live) {
  const Exec exec;
  const Pool pool;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> exponent(10, 26);
  std::vector<Buffer<char*>> buffers(live);
  double worst = 0;
  for ([[maybe_unused]] auto round : state) {
    for (int i = 0; i < 1000; ++i)
      buffers[random() % live] =
          make_buffer<char*>(exec, pool, "random", static_cast<std::size_t>(std::exp2(exponent(random))));
    worst =
        std::max(worst, static_cast<double>(pool.usage().reserved) / static_cast<double>(pool.usage().peak));
  }
  report_ratio(state, worst, at_most(1.5));
}

const bool are_buffer_benchmarks_added = [] {
  const std::string baseline = std::string("/vs_") + SystemAllocator::name;
  add_benchmark("buffer" + baseline, [](benchmark::State& state) { warm_buffer(state, {}); });
  if (!detail::is_synchronous<Exec>) {
    add_benchmark("buffer/own_stream" + baseline,
                  [](benchmark::State& state) { warm_buffer(state, other_instance()); });
    add_benchmark("pinned_buffer/8MiB/vs_pinned_view", warm_pinned_buffer);
  }
  for (const std::size_t live : {20, 200})
    add_benchmark("random_buffers/" + std::to_string(live) + "_live/reserved_over_peak",
                  [=](benchmark::State& state) { random_buffers(state, live); });
  return true;
}();

}  // namespace
}  // namespace stiva::perf
