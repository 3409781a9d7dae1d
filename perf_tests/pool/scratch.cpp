// SPDX-License-Identifier: Apache-2.0
#include <array>

#include "common.hpp"

namespace stiva::perf {
namespace {

void lock_with_four_views(benchmark::State& state, const Exec& exec) {
  // With larger sizes malloc may return its heap to the system each round, and become a hundred times slower.
  const std::size_t count = at_run_time(1000);
  const SystemAllocator system(exec);
  bool got_memory = true;
  compare(
      state, at_least(SystemAllocator::is_cuda ? 15 : 1),
      [&] { got_memory &= take_four_views(ScratchLock(exec), count); },
      [&] {
        std::array<void*, 4> memory{};
        for (void*& pointer : memory) {
          pointer = system.allocate(count * sizeof(double));
          got_memory &= is_real(pointer);
        }
        for (auto pointer = memory.rbegin(); pointer != memory.rend(); ++pointer) system.free(*pointer);
      });
  require(state, got_memory, "a request gave no memory");
  require(state, usage().in_use == 0, "a View was not released");
}

using Vector = Kokkos::View<double*>;

/// Three kernels that leave 3 x + 1 in `result`.
void run_kernels(const Exec& exec, const Vector& x, const Vector& result, const std::array<Vector, 4>& work) {
  const Kokkos::RangePolicy<Exec> all(exec, 0, x.size());
  const double* const in = x.data();
  double *const out = result.data(), *const a = work[0].data(), *const b = work[1].data(),
                *const c = work[2].data(), *const d = work[3].data();
  Kokkos::parallel_for(
      "first", all, KOKKOS_LAMBDA(std::size_t i) {
        a[i] = in[i] + 1;
        b[i] = 2 * in[i];
      });
  Kokkos::parallel_for(
      "second", all, KOKKOS_LAMBDA(std::size_t i) {
        c[i] = a[i] + b[i];
        d[i] = a[i] - b[i];
      });
  Kokkos::parallel_for("third", all, KOKKOS_LAMBDA(std::size_t i) { out[i] = c[i] + (d[i] + in[i] - 1); });
  exec.fence();
}

int count_other_than(double expected, const Vector& values) {
  int count = 0;
  Kokkos::parallel_reduce(
      values.size(), KOKKOS_LAMBDA(std::size_t i, int& part) { part += values(i) != expected ? 1 : 0; },
      count);
  return count;
}

void step_with_temporaries(benchmark::State& state, std::size_t count, bool is_baseline_made_once) {
  const Exec exec;
  const Vector x("x", count), pooled_result("pooled", count), plain_result("plain", count);
  Kokkos::deep_copy(x, 2.0);
  const auto make_views = [&] {
    const auto make = [&] {
      return Vector(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "work"), count);
    };
    return std::array{make(), make(), make(), make()};
  };
  const std::array<Vector, 4> made_once = is_baseline_made_once ? make_views() : std::array<Vector, 4>{};
  trim();
  compare(
      state, is_baseline_made_once ? at_least(1 / 1.03) : no_target,
      [&] {
        const ScratchLock scratch(exec);
        run_kernels(exec, x, pooled_result,
                    {scratch.view<Vector>("a", count), scratch.view<Vector>("b", count),
                     scratch.view<Vector>("c", count), scratch.view<Vector>("d", count)});
      },
      [&] {
        if (is_baseline_made_once)
          run_kernels(exec, x, plain_result, made_once);
        else
          run_kernels(exec, x, plain_result, make_views());
      });
  require(state, count_other_than(7, pooled_result) + count_other_than(7, plain_result) == 0,
          "a step went wrong");
}

void settled_memory(benchmark::State& state) {
  const Exec exec;
  const Pool pool;
  for ([[maybe_unused]] auto round : state) {
    const ScratchLock outer(exec, pool);
    (void)outer.view<double*>("outer", 3'000'000);
    for (const std::size_t count : {700'000, 5'000'000, 1'000}) {
      const ScratchLock inner(exec, pool);
      for (int i = 0; i < 3; ++i) (void)inner.view<double*>("inner", count + i);
    }
  }
  const Usage figures = pool.usage();
  report_ratio(state, static_cast<double>(figures.reserved) / static_cast<double>(figures.peak),
               at_most(1.25));
}

/// Each call takes its result from the caller's lock, and a temporary that grows from its own.
void returned_scratch(benchmark::State& state) {
  const Exec exec;
  const Pool pool;
  double worst = 0;
  for ([[maybe_unused]] auto round : state) {
    const ScratchLock caller(exec, pool);
    for (std::size_t call = 0; call < 20; ++call) {
      const ScratchLock own(exec, pool);
      (void)own.view<char*>("temporary", (100 + call) << 20);
      (void)caller.view<char*>("result", std::size_t{1} << (10 + call % 12));
      const Usage figures = pool.usage();
      worst = std::max(worst, static_cast<double>(figures.reserved) / static_cast<double>(figures.peak));
    }
  }
  report_ratio(state, worst, at_most(2));
}

const bool are_scratch_benchmarks_added = [] {
  const std::string baseline = std::string("/vs_") + SystemAllocator::name;
  add_benchmark("lock_with_four_views" + baseline,
                [](benchmark::State& state) { lock_with_four_views(state, {}); });
  if (!detail::is_synchronous<Exec>)
    add_benchmark("lock_with_four_views/own_stream" + baseline,
                  [](benchmark::State& state) { lock_with_four_views(state, other_instance()); });
  for (const bool is_made_once : {true, false})
    for (const std::size_t count : {10'000, 1'000'000, 16'000'000})
      add_benchmark(
          "step/" + std::to_string(count) +
              (is_made_once ? "/vs_views_made_once" : "/vs_views_made_each_step"),
          [=](benchmark::State& state) { step_with_temporaries(state, count, is_made_once); },
          is_made_once ? 41 : 11);
  add_benchmark("returned_scratch/most_reserved_over_peak", returned_scratch);
  return add_benchmark("settled_stack/reserved_over_peak", settled_memory);
}();

}  // namespace
}  // namespace stiva::perf
