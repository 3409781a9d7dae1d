// SPDX-License-Identifier: Apache-2.0
#include "mistakes.hpp"

namespace stiva::test {
namespace {

TEST(AsanDeathTest, SeesThroughThePool) {
  if (!has_asan) GTEST_SKIP() << "needs -fsanitize=address";
  const char* const finding = "AddressSanitizer: (use-after-poison|heap-buffer-overflow|heap-use-after-free)";
  write_to_scratch<HostExec>(10, 9);
  EXPECT_DEATH(write_to_scratch<HostExec>(10, 10), finding);
  EXPECT_DEATH(write_to_scratch<HostExec>(64, 64), finding);
  EXPECT_DEATH(write_to_buffer<HostExec>(10, -1), finding);
  EXPECT_DEATH(write_after_release<HostExec>(), finding);
}

// CTest runs these under compute-sanitizer, and looks for its report.
#ifdef KOKKOS_ENABLE_CUDA
TEST(ComputeSanitizer, DISABLED_WritePastTheEnd) { write_to_scratch<Kokkos::Cuda>(10, 10); }
TEST(ComputeSanitizer, DISABLED_WriteAfterRelease) { write_after_release<Kokkos::Cuda>(); }
#endif

}  // namespace
}  // namespace stiva::test
