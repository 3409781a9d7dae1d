// SPDX-License-Identifier: Apache-2.0
// Registered last: once a process has had a second thread, malloc and the pool both take their locks.
#include <sched.h>

#include <atomic>
#include <barrier>
#include <thread>

#include "common.hpp"

namespace stiva::perf {
namespace {

constexpr std::size_t count = 1000;

/// Under OMP_PROC_BIND a new thread inherits the one core of the main thread.
void run_on_any_core() {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  for (int core = 0; core < CPU_SETSIZE; ++core) CPU_SET(core, &cores);
  sched_setaffinity(0, sizeof(cores), &cores);
}

/// The time of one lock, averaged over that many threads that all lock at once.
double seconds_per_lock(const std::vector<Exec>& instances, std::size_t threads, const Pool& pool,
                        std::atomic<bool>& got_memory) {
  std::barrier start(static_cast<std::ptrdiff_t>(threads));
  std::atomic<double> total = 0;
  std::vector<std::jthread> team;
  team.reserve(threads);
  for (std::size_t t = 0; t < threads; ++t) {
    team.emplace_back([&, t] {
      run_on_any_core();
      bool is_right = true;
      auto lock = [&, n = at_run_time(count)] {
        is_right &= take_four_views(ScratchLock(instances[t], pool), n);
      };
      start.arrive_and_wait();
      total += seconds_per_call(lock, 100'000);
      if (!is_right) got_memory = false;
    });
  }
  team.clear();
  return total / static_cast<double>(threads);
}

/// The peak is reset for each batch, so the time includes finding it again.
void lock_on_many_threads(benchmark::State& state, Pool pool, bool has_own_streams) {
  const std::size_t threads = std::clamp(std::thread::hardware_concurrency(), 2U, 16U);
  std::vector<Exec> instances;
  while (instances.size() < threads) instances.push_back(has_own_streams ? other_instance() : Exec());
  std::atomic<bool> got_memory = true;
  seconds_per_lock(instances, threads, pool, got_memory);
  std::vector<double> alone, together;
  for ([[maybe_unused]] auto round : state) {
    alone.push_back(seconds_per_lock(instances, 1, pool, got_memory));
    pool.reset_peak();
    together.push_back(seconds_per_lock(instances, threads, pool, got_memory));
    state.SetIterationTime(together.back());
  }
  state.counters["threads"] = static_cast<double>(threads);
  report_times(state, at_least(1.0 / 3), together, alone);
  const Usage figures = pool.usage();
  require(state, got_memory && figures.in_use == 0 && figures.peak <= threads * 4 * count * sizeof(double),
          "a request gave no memory, or the figures are wrong");
}

const bool are_thread_benchmarks_added = [] {
  const auto add = [](const std::string& kind, bool has_own_pool, bool has_own_streams) {
    return add_benchmark(
        "lock_on_each_core/" + kind + "vs_one_thread",
        [=](benchmark::State& state) {
          lock_on_many_threads(state, has_own_pool ? Pool() : global_pool(), has_own_streams);
        },
        11);
  };
  return add("", false, false) && add("own_pool/", true, false) &&
         (detail::is_synchronous<Exec> || add("own_streams/", false, true));
}();

}  // namespace
}  // namespace stiva::perf
