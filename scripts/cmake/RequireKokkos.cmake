# SPDX-License-Identifier: Apache-2.0
find_package(Kokkos 4.5 QUIET)
if(NOT Kokkos_FOUND)
  # Kokkos' version file may accept one major version only.
  find_package(Kokkos REQUIRED)
endif()
if(Kokkos_VERSION VERSION_LESS 4.5)
  message(FATAL_ERROR "Stiva needs Kokkos 4.5 or later; ${Kokkos_DIR} has ${Kokkos_VERSION}. Set Kokkos_ROOT.")
endif()
