# SPDX-License-Identifier: Apache-2.0
find_package(benchmark REQUIRED)

add_library(stiva_perf_main STATIC support/main.cpp)
target_include_directories(stiva_perf_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(stiva_perf_main PUBLIC Stiva::stiva benchmark::benchmark)
stiva_set_warnings(stiva_perf_main)

# stiva_add_benchmark(NAME SOURCE...): the program perf_NAME, in the directory that scripts/ratios.py reads.
function(stiva_add_benchmark name)
  add_executable(perf_${name} ${ARGN})
  target_link_libraries(perf_${name} PRIVATE stiva_perf_main)
  set_target_properties(perf_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/perf_tests)
  stiva_set_warnings(perf_${name})
endfunction()

stiva_add_subdirectories()
