# SPDX-License-Identifier: Apache-2.0
# A project that knows nothing of Stiva, in three languages and with every kind of target. It adds Kokkos from its own
# tree if IN_TREE is set, and links the library that PREBUILT names.
cmake_minimum_required(VERSION 3.16)
project(Unaware LANGUAGES C CXX Fortran)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion;-Werror>")

if(IN_TREE)
  add_subdirectory(kokkos)
else()
  find_package(Kokkos REQUIRED)
endif()
add_subdirectory(numerics)

add_library(wrappers OBJECT wrappers.cpp)
target_link_libraries(wrappers PRIVATE $<BUILD_INTERFACE:Kokkos::kokkos>)
add_library(plain STATIC plain.c)

add_executable(solver main.cpp twice.f90)
target_link_libraries(solver PRIVATE wrappers plain "${PREBUILT}" numerics)
install(TARGETS solver)

add_executable(ported EXCLUDE_FROM_ALL ported.cpp)
target_link_libraries(ported PRIVATE Kokkos::kokkos)

enable_testing()
add_test(NAME solver COMMAND solver)
