// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/buffer.hpp>
#include <stiva/scratch.hpp>

#include "support/backends.hpp"

namespace stiva::test {

#ifdef __SANITIZE_ADDRESS__
inline constexpr bool has_asan = true;
#else
inline constexpr bool has_asan = false;
#endif

template <class Exec>
void write_one(const Exec& exec, int* element) {
  Kokkos::parallel_for(Kokkos::RangePolicy<Exec>(exec, 0, 1), KOKKOS_LAMBDA(int) { *element = 1; });
  exec.fence();
}

inline constexpr int line_that_takes_the_scratch = __LINE__ + 4;
template <class Exec>
void write_to_scratch(int count, int index) {
  const ScratchLock scratch{Exec()};
  const auto view = scratch_view<int*>(scratch, "short", count);
  (void)scratch_view<int*>(scratch, "neighbour", count);
  write_one(Exec(), view.data() + index);
}

template <class Exec>
void write_to_buffer(int count, int index) {
  const auto buffer = make_buffer<int*>(Exec(), "short", count);
  write_one(Exec(), buffer.data() + index);
}

template <class Exec>
void write_after_release() {
  ScratchLock scratch{Exec()};
  const auto view = scratch_view<int[10]>(scratch, "stale");
  scratch.release();
  write_one(Exec(), view.data() + 3);
}

}  // namespace stiva::test
