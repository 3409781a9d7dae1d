# SPDX-License-Identifier: Apache-2.0
if(NOT STIVA_ENABLE_KOKKOS_KERNELS)
  return()
endif()

# A stand-alone Kokkos Kernels and Trilinos' have different names for their target.
if(NOT TARGET Kokkos::kokkoskernels AND NOT TARGET KokkosKernels::all_libs)
  find_package(KokkosKernels REQUIRED)
endif()
set(kernels Kokkos::kokkoskernels)
if(NOT TARGET ${kernels})
  set(kernels KokkosKernels::all_libs)
endif()

add_library(stiva_kokkos_kernels INTERFACE)
add_library(Stiva::kokkos_kernels ALIAS stiva_kokkos_kernels)
target_link_libraries(stiva_kokkos_kernels INTERFACE Stiva::stiva ${kernels})
set_target_properties(stiva_kokkos_kernels PROPERTIES EXPORT_NAME kokkos_kernels)
install(TARGETS stiva_kokkos_kernels EXPORT StivaTargets)
