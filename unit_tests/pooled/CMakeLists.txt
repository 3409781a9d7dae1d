# SPDX-License-Identifier: Apache-2.0
stiva_add_test(pooled test_allocator.cpp test_pooled_view.cpp)
stiva_add_test_run(pooled_checked COMMAND test_pooled --gtest_filter=-*Warm*:*Held* ENVIRONMENT STIVA_CHECK=1)
foreach(allocator async direct)
  stiva_add_test_run(pooled_${allocator} COMMAND test_pooled --gtest_filter=-*Warm*:*Held*
    ENVIRONMENT STIVA_ALLOCATOR=${allocator})
endforeach()

# This option of Kokkos' changes its headers alone.
stiva_add_test(pooled_bounds test_bounds.cpp)
target_compile_definitions(test_pooled_bounds PRIVATE KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK=)

stiva_add_compile_failure(changed_kokkos changed_kokkos.cpp CHANGED_KOKKOS "private interface, which has changed")
