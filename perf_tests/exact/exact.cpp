// SPDX-License-Identifier: Apache-2.0
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>

#include <stiva/exact.hpp>

#include "baselines/blas.hpp"
#include "baselines/sums.hpp"

namespace stiva::perf {
namespace {

// The fastest rounded sums. Each delivers its result to the host, as the exact ones do.
#ifdef KOKKOS_ENABLE_CUDA
constexpr const char *sum_baseline = "cub", *dot_baseline = "cublas";
template <class T>
auto rounded_sum(const Kokkos::View<T*>& x) {
  return cub_sum<T>(x);
}
auto rounded_dot(const Vector& x, const Vector& y) { return cublas_dot(x, y); }
#else
constexpr const char *sum_baseline = "kokkos", *dot_baseline = "kokkos";
template <class T>
auto rounded_sum(const Kokkos::View<T*>& x) {
  return [=] { return kokkos_sum(x); };
}
auto rounded_dot(const Vector& x, const Vector& y) {
  return [=] { return kokkos_dot(x, y); };
}
#endif

/// Binary exponents, both ends included.
struct Exponents {
  const char* name;
  int low, high;
};
constexpr Exponents twelve_decades{"12_decades", -20, 19};
constexpr Exponents whole_range{"whole_range", -1074, 1023};

KOKKOS_INLINE_FUNCTION std::uint64_t scrambled(std::uint64_t x) {
  for (int round = 0; round < 3; ++round) x = (x ^ (x >> 31)) * 0x9e3779b97f4a7c15U + 1;
  return x ^ (x >> 29);
}

/// Random signs, mantissas and exponents. The second half is the first times `mirror`, so -1 makes a sum of
/// zero, in which any lost bit shows.
template <class T>
Kokkos::View<T*> random_numbers(const Exec& exec, int log_size, Exponents exponents, T mirror) {
  const std::int64_t half = std::int64_t{1} << (log_size - 1);
  const Kokkos::View<T*> x(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "x"), 2 * half);
  const std::uint64_t seed = mirror < 0 ? 0 : half;
  Kokkos::parallel_for(
      Range(exec, 0, half), KOKKOS_LAMBDA(std::int64_t i) {
        const std::uint64_t bits = scrambled(seed + i);
        const double mantissa = (bits % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(bits >> 12) * 0x1p-52);
        const int exponent =
            exponents.low + static_cast<int>(scrambled(bits) % (exponents.high - exponents.low + 1));
        x(i) = static_cast<T>(::ldexp(mantissa, exponent));
        x(2 * half - 1 - i) = mirror * x(i);
      });
  return x;
}

/// What is left of numbers that cancel, once their two ends are replaced.
template <class T>
void set_ends(const Exec& exec, const Kokkos::View<T*>& x, T value) {
  Kokkos::deep_copy(exec, Kokkos::subview(x, 0), value);
  Kokkos::deep_copy(exec, Kokkos::subview(x, x.size() - 1), value);
}

template <class Exact, class Ordinary>
void compare_sums(benchmark::State& state, Target target, double expected, Exact exact, Ordinary&& ordinary) {
  bool is_right = true;
  compare(
      state, target, [&] { is_right &= exact() == expected; }, [&] { benchmark::DoNotOptimize(ordinary()); });
  require(state, is_right, "the result is not exact");
}

std::string name_of(const std::string& work, int log_size, const char* baseline) {
  return work + "/" + power_name(log_size) + "/vs_" + baseline;
}

template <class T>
bool add_sum(const std::string& work, Exponents exponents, Target target) {
  return add_benchmark(
      name_of(work + "_" + exponents.name, log2_large, sum_baseline), [=](benchmark::State& state) {
        const Exec exec;
        const auto x = random_numbers<T>(exec, log2_large, exponents, -1);
        set_ends<T>(exec, x, 0x1p-100);
        compare_sums(state, target, 0x1p-99, [&] { return exact_sum(exec, x); }, rounded_sum(x));
      });
}

bool add_sum_to_host(int log_size, Target target) {
  return add_benchmark(name_of("exact_sum_12_decades", log_size, "kokkos"), [=](benchmark::State& state) {
    const Exec exec;
    const auto x = random_numbers<double>(exec, log_size, twelve_decades, -1);
    set_ends(exec, x, 0x1p-20);
    compare_sums(state, target, 0x1p-19, [&] { return exact_sum(exec, x); }, [&] { return kokkos_sum(x); });
  });
}

bool add_dot(Target target) {
  return add_benchmark(
      name_of("exact_dot_12_decades", log2_large, dot_baseline), [=](benchmark::State& state) {
        const Exec exec;
        const auto x = random_numbers<double>(exec, log2_large, twelve_decades, -1);
        const auto y = random_numbers<double>(exec, log2_large, twelve_decades, 1);
        set_ends(exec, x, 0x1p-100);
        set_ends(exec, y, 3.0);
        compare_sums(state, target, 0x3p-99, [&] { return exact_dot(exec, x, y); }, rounded_dot(x, y));
      });
}

/// The interior of a haloed cube, against as many contiguous numbers.
bool add_interior() {
  constexpr int log_edge = log2_large / 3, edge = 1 << log_edge;
  return add_benchmark(
      name_of("exact_sum_interior", 3 * log_edge, sum_baseline), [](benchmark::State& state) {
        const Exec exec;
        const auto x = random_numbers<double>(exec, 3 * log_edge, twelve_decades, -1);
        const std::pair inner(2, edge - 2);
        const auto interior =
            Kokkos::subview(Kokkos::View<double***>(x.data(), edge, edge, edge), inner, inner, inner);
        const Kokkos::View<double*> as_many(x.data(), interior.size());
        compare_sums(state, no_target, 0, [&] { return exact_sum(exec, interior); }, rounded_sum(as_many));
      });
}

[[maybe_unused]] const bool registered[] = {
    add_sum<double>("exact_sum", twelve_decades, at_least(on_gpu ? 1 / 1.2 : 1)),
    add_dot(on_a_gpu(1 / 1.5)),
    add_sum<double>("exact_sum", whole_range, on_a_gpu(1 / 5.0)),
    add_sum<float>("exact_sum_float", twelve_decades, no_target),
    add_interior(),
    add_sum_to_host(10, no_target),
    add_sum_to_host(16, on_a_gpu(1 / 1.5)),
    add_sum_to_host(22, no_target)};

}  // namespace
}  // namespace stiva::perf
