// SPDX-License-Identifier: Apache-2.0
// Programs that are hard on autopool. Each prints its figure, and then a line with its result.
//   small     nothing but small allocations; microseconds
//   refining  temporaries of a mesh that gains cells in each step; microseconds
//   growing   temporaries whose sizes never recur; the most resident KiB
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>
#include <memory>
#include <new>
#include <numeric>
#include <random>
#include <string_view>

#include <sys/resource.h>

namespace {

double microseconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

void small() {
  std::mt19937 random(1);
  std::map<unsigned, unsigned> counts;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < 2'000'000; ++i) {
    ++counts[random() % 1000];
    counts.erase(random() % 1000);
  }
  std::printf("Figure: %f\nAt the end: %zu\n", microseconds_since(start), counts.size());
}

/// Filled, and from the form of operator new that Kokkos calls.
auto view(std::size_t count, double value) {
  constexpr std::align_val_t alignment{64};
  const auto end = [=](double* memory) { operator delete(memory, alignment, std::nothrow); };
  auto* const memory = static_cast<double*>(operator new(count * sizeof(double), alignment, std::nothrow));
  std::fill_n(memory, count, value);
  return std::unique_ptr<double, decltype(end)>(memory, end);
}

/// A malloc that keeps its heap does well here, as it splits and joins free memory.
void refining() {
  double sum = 0;
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t cells = 1 << 15; cells < 1 << 19; cells += cells / 32) {
    const auto volumes = view(cells, 1.0);
    for (const std::size_t per_cell : {2, 3, 6}) {
      const auto values = view(cells * per_cell, 2.0);
      sum = std::inner_product(volumes.get(), volumes.get() + cells, values.get(), sum);
    }
  }
  std::printf("Figure: %f\nAt the end: %f\n", microseconds_since(start), sum);
}

void growing() {
  double sum = 0;
  for (std::size_t count = 1 << 16; count < 1 << 24; count += count / 8) {
    const auto a = view(count, 1.0), b = view(count / 2, 2.0);
    sum = std::inner_product(b.get(), b.get() + count / 2, a.get(), sum);
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("Figure: %ld\nAt the end: %f\n", usage.ru_maxrss, sum);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string_view, void (*)()> workloads{
      {"small", small}, {"refining", refining}, {"growing", growing}};
  if (argc != 2 || !workloads.contains(argv[1])) return 2;
  workloads.at(argv[1])();
}
