// SPDX-License-Identifier: Apache-2.0
#include <cmath>

#include "mistakes.hpp"
#include "support/views.hpp"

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
  return value_of(Kokkos::subview(view, view.size() - 1));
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

TYPED_TEST(ChecksDeathTest, ArithmeticIsSeenLikeAWrite) {
  if (has_asan) GTEST_SKIP();
  const auto expect_named = [](const char* type, void (*add)(int, bool)) {
    SCOPED_TRACE(type);
    add(9, false);
    EXPECT_DEATH(add(10, false), "past the end of \"sums\"");
    EXPECT_DEATH(add(3, true), "after release to \"sums\"");
  };
  expect_named("double", add_one<TypeParam, double>);
  expect_named("float", add_one<TypeParam, float>);
  expect_named("struct", add_one<TypeParam, Particle>);
  expect_named("half", add_one<TypeParam, Kokkos::Experimental::half_t>);
}

TYPED_TEST(ChecksDeathTest, ReleasedValuesReadAsPoison) {
  if (has_asan) GTEST_SKIP();
  ScratchLock scratch{TypeParam()};
  const auto doubles = scratch_zeros<double*>(scratch, "doubles", 3);
  const auto floats = scratch_zeros<float*>(scratch, "floats", 3);
  scratch.release();
  EXPECT_TRUE(is_device<TypeParam> ? last_of(doubles) < -5e9 : std::isnan(last_of(doubles)));
  EXPECT_TRUE(std::isnan(last_of(floats)));
}

TYPED_TEST(ChecksDeathTest, ACrashOnReleasedIndicesPointsToThem) {
  if (has_asan) GTEST_SKIP();
  const char* const hint = "poisoned scratch.*\"indices\", taken at .*mistakes.hpp:[0-9]+";
  EXPECT_DEATH((use_released_indices<TypeParam, int>()), hint);
  EXPECT_DEATH((use_released_indices<TypeParam, std::int64_t>()), hint);
}

}  // namespace
}  // namespace stiva::test
