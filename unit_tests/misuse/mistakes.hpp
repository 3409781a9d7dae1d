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

struct Particle {
  float mass;
  double energy;
};

template <class T>
KOKKOS_FUNCTION void add_one_to(T* element) {
  Kokkos::atomic_add(element, T(1));
}
KOKKOS_INLINE_FUNCTION void add_one_to(Particle* particle) { Kokkos::atomic_add(&particle->energy, 1.0); }

/// To an element of ten, or beside them.
template <class Exec, class T>
void add_one(int index, bool is_released) {
  ScratchLock scratch{Exec()};
  T* const element = scratch_zeros<T*>(scratch, "sums", 10).data() + index;
  if (is_released) scratch.release();
  Kokkos::parallel_for(Kokkos::RangePolicy<Exec>(0, 1), KOKKOS_LAMBDA(int) { add_one_to(element); });
  scratch.release();
  trim();
}

template <class Exec, class Index>
void use_released_indices() {
  const Kokkos::View<double*, Exec> values("values", 10);
  ScratchLock scratch{Exec()};
  const auto indices = scratch_zeros<Index*>(scratch, "indices", 10);
  scratch.release();
  // Rows this long put the address beyond anything that is mapped.
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Exec>(0, 1),
      KOKKOS_LAMBDA(int i) { values.data()[static_cast<std::uint64_t>(indices(i)) << 14] = 1; });
  Kokkos::fence();
}

}  // namespace stiva::test
