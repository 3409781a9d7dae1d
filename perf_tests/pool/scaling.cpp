// SPDX-License-Identifier: Apache-2.0
// The cost of an operation, and the bookkeeping behind it, must not grow with the loans that are or were
// live.
#include <malloc.h>

#include <charconv>
#include <optional>
#include <random>

#include "common.hpp"

namespace stiva::perf {
namespace {

/// The heap that malloc has handed out, apart from the pool's own blocks.
double bookkeeping_bytes(const Pool& pool) {
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd) -
         static_cast<double>(pool.usage<Kokkos::HostSpace>().reserved);
}

class LiveLoans {
 public:
  explicit LiveLoans(std::size_t count) : buffers_(count / 2) {
    const double before = bookkeeping_bytes(pool_);
    for (Buffer<char*>& buffer : buffers_) {
      (void)held_.view<char*>("held", size());
      buffer = make_buffer<char*>(exec_, pool_, "held", size());
    }
    bytes_per_loan = (bookkeeping_bytes(pool_) - before) / static_cast<double>(count);
  }

  void take_scratch() {
    const ScratchLock scratch(exec_, pool_);
    benchmark::DoNotOptimize(scratch.view<char*>("top", size()).data());
  }
  /// The worst order: one of the live buffers at random, which leaves holes everywhere.
  void replace_buffer() {
    buffers_[random_() % buffers_.size()] = make_buffer<char*>(exec_, pool_, "held", size());
  }

  double bytes_per_loan;

 private:
  std::size_t size() { return 1 + random_() % 2000; }

  Exec exec_;
  Pool pool_;
  std::minstd_rand random_;
  ScratchLock<> held_{exec_, pool_};
  std::vector<Buffer<char*>> buffers_;
};

void time_with_many_loans(benchmark::State& state, void (LiveLoans::*operation)(), Target target) {
  LiveLoans many(100'000), few(1000);
  compare(state, target, [&] { (many.*operation)(); }, [&] { (few.*operation)(); });
}

// Not lambdas: with relaxed constexpr, nvcc would look for these members in device code.
void scratch_among_many_loans(benchmark::State& state) {
  time_with_many_loans(state, &LiveLoans::take_scratch, at_least(0.8));
}
void buffer_among_many_loans(benchmark::State& state) {
  time_with_many_loans(state, &LiveLoans::replace_buffer, no_target);
}

void bookkeeping_per_loan(benchmark::State& state) {
  for ([[maybe_unused]] auto round : state) {
    const LiveLoans many(100'000), few(1000);
    state.counters["bytes_per_loan"] = many.bytes_per_loan;
    report_ratio(state, many.bytes_per_loan / few.bytes_per_loan, at_most(1.25));
  }
}

class EverNewLabels {
 public:
  void lock() {
    std::array<char, 20> label{};
    const char* end = std::to_chars(label.data(), label.data() + label.size(), ++number_).ptr;
    const ScratchLock scratch(exec_, pool);
    benchmark::DoNotOptimize(scratch.view<char*>(std::string_view(label.data(), end), 1000).data());
  }

  Pool pool;

 private:
  Exec exec_;
  std::uint64_t number_ = 100'000'000;
};

void after_many_labels(benchmark::State& state) {
  EverNewLabels old, fresh;
  old.lock();
  const double before = bookkeeping_bytes(old.pool);
  for (int i = 0; i < 10'000'000; ++i) old.lock();
  const double growth = bookkeeping_bytes(old.pool) - before;
  compare(state, at_least(0.8), [&] { old.lock(); }, [&] { fresh.lock(); });
  // malloc counts the few small chunks in its own cache as used.
  require(state, growth < 1000, "the bookkeeping has grown with the labels");
}

const bool are_scaling_benchmarks_added =
    add_benchmark("live_loans/bookkeeping_per_loan/100000_over_1000", bookkeeping_per_loan, 1) &&
    add_benchmark("live_loans/scratch/100000/vs_1000", scratch_among_many_loans) &&
    add_benchmark("live_loans/random_buffer/100000/vs_1000", buffer_among_many_loans) &&
    add_benchmark("lock/after_10000000_labels/vs_fresh_pool", after_many_labels);

}  // namespace
}  // namespace stiva::perf
