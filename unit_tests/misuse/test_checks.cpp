// SPDX-License-Identifier: Apache-2.0
#include <cmath>

#include "mistakes.hpp"

namespace stiva::test {
namespace {

template <class Exec>
struct ChecksDeathTest : testing::Test {
  void SetUp() override {
    if (!detail::settings().check) GTEST_SKIP() << "needs STIVA_CHECK=1";
  }
};
TYPED_TEST_SUITE(ChecksDeathTest, Backends, BackendName);

template <class View>
auto last_of(const View& view) {
  typename View::non_const_value_type value{};
  Kokkos::deep_copy(value, Kokkos::subview(view, view.size() - 1));
  return value;
}

TYPED_TEST(ChecksDeathTest, NewMemoryIsPoisoned) {
  const TypeParam exec;
  ScratchLock scratch(exec);
  (void)scratch_zeros<double*>(scratch, "earlier", 1000);
  scratch.release();
  EXPECT_TRUE(std::isnan(last_of(scratch_view<double*>(scratch, "doubles", 3))));
  EXPECT_TRUE(std::isnan(last_of(scratch_view<Kokkos::complex<float>*>(scratch, "complex", 3)).imag()));
  EXPECT_EQ(last_of(scratch_view<int*>(scratch, "ints", 3)), 0x7ffbdead);
  const auto buffer = make_buffer<float*>(exec, "floats", 3);
  EXPECT_TRUE(std::isnan(last_of(buffer.view())));
}

TYPED_TEST(ChecksDeathTest, AWriteOutsideALoanStopsTheProgramAtRelease) {
  // ASan would stop the write itself.
  if (has_asan) GTEST_SKIP();
  write_to_scratch<TypeParam>(10, 9);
  EXPECT_DEATH(write_to_scratch<TypeParam>(10, 10),
               "past the end of \"short\" at byte offset 40; it has 40 bytes.*mistakes.hpp:" +
                   std::to_string(line_that_takes_the_scratch));
  EXPECT_DEATH(write_to_scratch<TypeParam>(64, 64), "past the end of \"short\" at byte offset 256");
  EXPECT_DEATH(write_to_buffer<TypeParam>(10, -1), "before the start of \"short\" at byte offset -4");
}

TYPED_TEST(ChecksDeathTest, AWriteAfterReleaseStopsItAtTheNextLoanOrAtFinalize) {
  if (has_asan) GTEST_SKIP();
  const char* const finding = "after release to \"stale\" at byte offset 12.*mistakes.hpp:[0-9]+";
  EXPECT_DEATH((write_after_release<TypeParam>(), write_to_scratch<TypeParam>(10, 0)), finding);
  EXPECT_DEATH((write_after_release<TypeParam>(), Kokkos::finalize()), finding);
}

}  // namespace
}  // namespace stiva::test
