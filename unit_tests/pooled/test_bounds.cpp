// SPDX-License-Identifier: Apache-2.0
#include <string_view>

#include <stiva/pooled_view.hpp>

#include "support/backends.hpp"

namespace stiva::test {
namespace {

template <class Exec, class View>
void write_at(const View& view, int index) {
  Kokkos::parallel_for(Kokkos::RangePolicy<Exec>(0, 1), KOKKOS_LAMBDA(int) { view(index) = 1; });
  Kokkos::fence();
}

STIVA_BACKEND_SUITE(BoundsDeathTest);

TYPED_TEST(BoundsDeathTest, KokkosNamesAPooledView) {
  const auto view = pooled_view<int*>(TypeParam(), "pooled", 10);
  const auto owning = make_buffer<int*>(TypeParam(), "buffered", 10).owning_view();
  write_at<TypeParam>(view, 9);
  write_at<TypeParam>(owning, 9);
  EXPECT_EQ(global_pool().usage<TypeParam>().in_use, 80U);
  if (std::string_view(TypeParam::name()) == "SYCL")
    GTEST_SKIP() << "with NDEBUG, its Kokkos::abort only prints";
  EXPECT_DEATH(write_at<TypeParam>(view, 10), "out of bounds.*\"pooled\"");
  EXPECT_DEATH(write_at<TypeParam>(owning, 10), "out of bounds.*\"buffered\"");
}

}  // namespace
}  // namespace stiva::test
