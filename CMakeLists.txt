# SPDX-License-Identifier: Apache-2.0
cmake_minimum_required(VERSION 3.23...3.28)
# Otherwise project() gives Stiva's version to a parent project that has none.
foreach(part "" _MAJOR _MINOR _PATCH _TWEAK)
  set(CMAKE_PROJECT_VERSION${part} "${CMAKE_PROJECT_VERSION${part}}")
endforeach()
project(Stiva VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Scratch pool, buffers, checked copies and tuned reductions for Kokkos")

option(STIVA_ENABLE_TESTS "Build the unit tests" OFF)
option(STIVA_ENABLE_EXAMPLES "Build the examples" OFF)
option(STIVA_ENABLE_BENCHMARKS "Build the benchmarks" OFF)
option(STIVA_ENABLE_PROFILER "Build the stiva command, the profiler and autopool" OFF)
option(STIVA_ENABLE_MPI "Provide stiva/mpi.hpp" OFF)
option(STIVA_ENABLE_KOKKOS_KERNELS "Provide stiva/kokkos_kernels.hpp" OFF)
option(STIVA_ENABLE_WERROR "Treat warnings in Stiva's own targets as errors" OFF)
option(STIVA_PORTABLE "Use Kokkos' public calls alone, and no GPU runtime's" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(scripts/cmake/RequireKokkos.cmake)
include(scripts/cmake/KokkosLanguage.cmake)
include(scripts/cmake/InstallLayout.cmake)
include(scripts/cmake/Targets.cmake)

add_subdirectory(src)

if(STIVA_ENABLE_TESTS)
  enable_testing()
  add_subdirectory(unit_tests)
endif()
if(STIVA_ENABLE_EXAMPLES)
  add_subdirectory(docs/examples)
endif()
if(STIVA_ENABLE_BENCHMARKS)
  add_subdirectory(perf_tests)
endif()

stiva_apply_kokkos_language(${PROJECT_SOURCE_DIR})
include(scripts/cmake/Install.cmake)
