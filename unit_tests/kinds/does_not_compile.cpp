// SPDX-License-Identifier: Apache-2.0
#include <Kokkos_OffsetView.hpp>

#include <stiva/deep_copy.hpp>
#include <stiva/scratch.hpp>

void break_a_rule() {
  const stiva::ScratchLock scratch;
#if defined(SCRATCH)
  (void)scratch.view<Kokkos::Experimental::OffsetView<double*>>("offsets", 10);
#elif defined(TEXT)
  stiva::deep_copy(scratch.exec(), scratch.view<double*>("numbers", 10), "text");
#endif
}
