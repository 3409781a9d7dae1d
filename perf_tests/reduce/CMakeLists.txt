# SPDX-License-Identifier: Apache-2.0
add_library(stiva_perf_libraries STATIC cub.cpp libraries.cpp)
set_target_properties(stiva_perf_libraries PROPERTIES UNITY_BUILD OFF)
target_link_libraries(stiva_perf_libraries PUBLIC Stiva::stiva)
stiva_set_warnings(stiva_perf_libraries)
if(STIVA_KOKKOS_HAS_CUDA)
  find_package(CUDAToolkit REQUIRED)
  target_link_libraries(stiva_perf_libraries PRIVATE CUDA::cublas CUDA::cusparse)
elseif(STIVA_ENABLE_KOKKOS_KERNELS)
  target_link_libraries(stiva_perf_libraries PRIVATE Stiva::kokkos_kernels)
  target_compile_definitions(stiva_perf_libraries PUBLIC STIVA_PERF_HAS_KOKKOS_KERNELS)
endif()

stiva_add_benchmark(reduce shapes.cpp whole.cpp)
set_target_properties(perf_reduce PROPERTIES UNITY_BUILD ON)
target_link_libraries(perf_reduce PRIVATE stiva_perf_libraries)

stiva_add_benchmark(rows rows.cpp)
target_link_libraries(perf_rows PRIVATE stiva_perf_libraries)

stiva_add_benchmark(segments segments.cpp sparse.cpp)
target_link_libraries(perf_segments PRIVATE stiva_perf_libraries)

stiva_add_benchmark(functors functors.cpp)

# Never built: scripts/compile_time.py takes their commands from compile_commands.json.
add_library(stiva_compile_time OBJECT EXCLUDE_FROM_ALL compile_time/plain.cpp compile_time/with_stiva.cpp)
target_link_libraries(stiva_compile_time PRIVATE Stiva::stiva)
set_target_properties(stiva_compile_time PROPERTIES EXPORT_COMPILE_COMMANDS ON UNITY_BUILD OFF)
