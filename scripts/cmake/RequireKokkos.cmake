# SPDX-License-Identifier: Apache-2.0
# Provides Kokkos::kokkos, and the variables of an installed Kokkos that Stiva reads, from the parent project's
# Kokkos if it has one.

if(TARGET Kokkos::kokkos)
  get_target_property(kokkos_is_installed Kokkos::kokkos IMPORTED)
  if(NOT kokkos_is_installed)
    get_target_property(kokkos_sources Kokkos::kokkos SOURCE_DIR)
    get_directory_property(Kokkos_VERSION DIRECTORY "${kokkos_sources}" DEFINITION Kokkos_VERSION)
    get_directory_property(Kokkos_DEVICES DIRECTORY "${kokkos_sources}" DEFINITION KOKKOS_ENABLED_DEVICES)
    foreach(fact COMPILE_LANGUAGE CUDA_ARCHITECTURES HIP_ARCHITECTURES)
      get_directory_property(Kokkos_${fact} DIRECTORY "${kokkos_sources}" DEFINITION KOKKOS_${fact})
    endforeach()
  elseif(Kokkos_DIR AND NOT Kokkos_DEVICES)
    # It was found inside a function, which kept the variables.
    find_package(Kokkos REQUIRED)
  endif()
else()
  find_package(Kokkos 4.5 QUIET)
  if(NOT Kokkos_FOUND AND Kokkos_CONSIDERED_CONFIGS)
    # Kokkos' version file may accept one major version only.
    find_package(Kokkos REQUIRED)
  elseif(NOT Kokkos_FOUND)
    message(FATAL_ERROR "Stiva needs Kokkos 4.5 or later, and CMake finds none. Set Kokkos_ROOT to the prefix "
      "that Kokkos is installed in. A project that builds Kokkos itself must add it before Stiva.")
  endif()
endif()

if(Kokkos_VERSION AND Kokkos_VERSION VERSION_LESS 4.5)
  message(FATAL_ERROR "Stiva needs Kokkos 4.5 or later; ${Kokkos_DIR}${kokkos_sources} has ${Kokkos_VERSION}. "
    "Set Kokkos_ROOT to a newer one, in a fresh build directory.")
endif()
