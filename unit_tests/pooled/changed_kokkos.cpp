// SPDX-License-Identifier: Apache-2.0
// A Kokkos in which a private member has another name.
#define assign_allocated_record_to_uninitialized assign_record
#include <Kokkos_Core.hpp>
#undef assign_allocated_record_to_uninitialized

#include <stiva/stiva.hpp>

std::size_t own_a_view() {
  return stiva::pooled_view<double*>(Kokkos::DefaultExecutionSpace(), "owned", 1).size();
}
