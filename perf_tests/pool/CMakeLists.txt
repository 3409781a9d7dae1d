# SPDX-License-Identifier: Apache-2.0
stiva_add_benchmark(pool buffers.cpp scaling.cpp scratch.cpp threads.cpp)

if(TARGET finite_volume)
  target_sources(perf_pool PRIVATE checks.cpp)
  target_compile_definitions(perf_pool PRIVATE STIVA_MINI_APPLICATION="$<TARGET_FILE:finite_volume>")
  add_dependencies(perf_pool finite_volume)
endif()
