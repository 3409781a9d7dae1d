// SPDX-License-Identifier: Apache-2.0
// Programs that are hard on autopool. Each prints its figure, and then a line with its result.
//   small    nothing but small allocations; microseconds
//   growing  temporaries whose sizes never recur; the most resident KiB
#include <chrono>
#include <cstdio>
#include <map>
#include <numeric>
#include <random>
#include <string_view>
#include <vector>

#include <sys/resource.h>

namespace {

void small() {
  std::mt19937 random(1);
  std::map<unsigned, unsigned> counts;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < 2'000'000; ++i) {
    ++counts[random() % 1000];
    counts.erase(random() % 1000);
  }
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  std::printf("Figure: %f\nAt the end: %zu\n", time.count(), counts.size());
}

void growing() {
  double sum = 0;
  for (std::size_t count = 1 << 16; count < 1 << 24; count += count / 8) {
    const std::vector<double> a(count, 1.0), b(count / 2, 2.0);
    sum = std::inner_product(b.begin(), b.end(), a.begin(), sum);
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("Figure: %ld\nAt the end: %f\n", usage.ru_maxrss, sum);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view name = argc == 2 ? argv[1] : "";
  if (name != "small" && name != "growing") return 2;
  name == "small" ? small() : growing();
}
