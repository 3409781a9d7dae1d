# SPDX-License-Identifier: Apache-2.0
# A user's project that builds Stiva, from the repository at GIT_URL or else from SOURCES.
cmake_minimum_required(VERSION 3.23)
project(Parent LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)

include(FetchContent)
find_package(Git REQUIRED)
find_package(Kokkos REQUIRED)
find_package(Threads REQUIRED)

# All that a subproject could change for its parent, apart from Stiva's and FetchContent's own variables.
function(describe_project result)
  get_cmake_property(names VARIABLES)
  list(FILTER names EXCLUDE REGEX "^(STIVA_|Stiva_|stiva_|FETCHCONTENT_|__cmake_|ARG|(before|result)$)")
  foreach(name IN LISTS names)
    string(MD5 value "${${name}} $CACHE{${name}}")
    list(APPEND facts "${name}=${value}")
  endforeach()
  foreach(name COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_OPTIONS)
    get_directory_property(value ${name})
    list(APPEND facts "${name}=${value}")
  endforeach()
  get_property(packages GLOBAL PROPERTY PACKAGES_FOUND)
  set(${result} ${facts} ${packages} PARENT_SCOPE)
endfunction()

describe_project(before)
if(GIT_URL)
  FetchContent_Declare(Stiva GIT_REPOSITORY "${GIT_URL}" GIT_TAG release)
  FetchContent_MakeAvailable(Stiva)
else()
  # In FetchContent's directory, so that one build of the library serves both routes.
  add_subdirectory("${SOURCES}" _deps/stiva-build)
endif()
describe_project(changes)

list(REMOVE_ITEM changes ${before})
if(changes AND NOT STIVA_ENABLE_MPI AND NOT STIVA_ENABLE_KOKKOS_KERNELS)
  message(FATAL_ERROR "Stiva changed its parent, or needs more than Kokkos: ${changes}")
endif()

enable_testing()
add_executable(consumer ../consumer/main.cpp)
target_link_libraries(consumer PRIVATE Stiva::stiva)
add_test(NAME consumer COMMAND consumer)

# The script compares the two.
add_executable(kokkos_only EXCLUDE_FROM_ALL ../consumer/main.cpp)
target_link_libraries(kokkos_only PRIVATE Kokkos::kokkos)
foreach(target consumer kokkos_only)
  file(GENERATE OUTPUT ${target}.flags CONTENT "$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>
$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>
$<FILTER:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,EXCLUDE,/stiva-src/include$>
")
endforeach()
