// SPDX-License-Identifier: Apache-2.0
#include <gmock/gmock.h>
#include <Kokkos_Core.hpp>

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  // Neither OpenMP nor CUDA survives a bare fork.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return RUN_ALL_TESTS();
}
