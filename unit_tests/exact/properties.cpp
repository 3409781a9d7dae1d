// SPDX-License-Identifier: Apache-2.0

// Every public route to an exact result against MPFR, bit for bit. Built with and without -ffast-math.

#include <vector>

#include <stiva/exact.hpp>

#include "exact/inputs.hpp"
#include "exact/oracle.hpp"
#include "support/backends.hpp"
#include "support/views.hpp"

namespace stiva::test {
namespace {

#ifdef STIVA_TEST_FAST_MATH
TEST(FastMath, FlushesSubnormalsInThisProgram) {
  const volatile double least = from_bits<double>(1);
  if (bits_of(least + least) != 0) GTEST_SKIP() << "this platform keeps subnormals under -ffast-math";
  EXPECT_EQ(bits_of((ExactAccumulator() += least).add_product(least, 2.0).value()), 3U);
}
#endif

STIVA_BACKEND_SUITE(AgainstMpfr);

template <class T, class Exec>
struct AddInKernel {
  Kokkos::View<T*, Exec> x, y;

  KOKKOS_FUNCTION void operator()(int i, ExactAccumulator& sum) const {
    if (y.size() == 0) {
      sum += x(i);
    } else {
      sum.add_product(x(i), y(i));
    }
  }
};

template <class Exec, class T>
void check_every_route(const Input<T>& input) {
  SCOPED_TRACE(input.name);
  const Exec exec;
  const auto x = view_of<Exec>(input.x), y = view_of<Exec>(input.y);
  const auto sum = mpfr_bits(input.x), dot = mpfr_bits(input.x, input.y);

  EXPECT_EQ(bits_of(exact_sum(exec, x)), sum);
  EXPECT_EQ(bits_of(exact_dot(exec, x, y)), dot);
  EXPECT_EQ(bits_of(exact_dot(exec, x, x)), mpfr_bits(input.x, input.x));
  EXPECT_EQ(bits_of(accumulate_sum(exec, x).template value<T>()), sum);
  EXPECT_EQ(bits_of(accumulate_dot(exec, y, x).template value<T>()), dot);

  const Kokkos::View<T[2], Exec> results("results");
  exact_sum(exec, x, Kokkos::subview(results, 0));
  exact_dot(exec, x, y, Kokkos::subview(results, 1));
  const std::vector<T> on_host = values_of(results);
  EXPECT_EQ(bits_of(on_host[0]), sum);
  EXPECT_EQ(bits_of(on_host[1]), dot);

  const Kokkos::RangePolicy<Exec> all(exec, 0, x.size());
  ExactAccumulator reduced;
  Kokkos::parallel_reduce(all, AddInKernel<T, Exec>{x, {}}, ExactSum<>(reduced));
  EXPECT_EQ(bits_of(reduced.value<T>()), sum);
  Kokkos::parallel_reduce(all, AddInKernel<T, Exec>{x, y}, ExactSum<>(reduced));
  EXPECT_EQ(bits_of(reduced.value<T>()), dot);
}

TYPED_TEST(AgainstMpfr, Doubles) { for_each_input<double>(check_every_route<TypeParam, double>); }
TYPED_TEST(AgainstMpfr, Floats) { for_each_input<float>(check_every_route<TypeParam, float>); }

}  // namespace
}  // namespace stiva::test
