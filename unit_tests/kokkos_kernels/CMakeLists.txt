# SPDX-License-Identifier: Apache-2.0
if(NOT STIVA_ENABLE_KOKKOS_KERNELS)
  return()
endif()

stiva_add_test(kokkos_kernels kokkos_kernels.cpp)
target_link_libraries(test_kokkos_kernels PRIVATE Stiva::kokkos_kernels)
