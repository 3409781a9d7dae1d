# SPDX-License-Identifier: Apache-2.0
if(NOT STIVA_ENABLE_KOKKOS_KERNELS)
  return()
endif()

stiva_add_example(conjugate_gradient conjugate_gradient.cpp)
target_link_libraries(conjugate_gradient PRIVATE Stiva::kokkos_kernels)
