# SPDX-License-Identifier: Apache-2.0
stiva_add_benchmark(reduce libraries.cpp shapes.cpp whole.cpp)
set_target_properties(perf_reduce PROPERTIES UNITY_BUILD ON)
set_source_files_properties(libraries.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

stiva_add_benchmark(drop_in functors.cpp)

if(STIVA_KOKKOS_HAS_CUDA)
  find_package(CUDAToolkit REQUIRED)
  target_link_libraries(perf_reduce PRIVATE CUDA::cublas)
elseif(STIVA_ENABLE_KOKKOS_KERNELS)
  target_link_libraries(perf_reduce PRIVATE Stiva::kokkos_kernels)
  target_compile_definitions(perf_reduce PRIVATE STIVA_PERF_HAS_KOKKOS_KERNELS)
endif()

# Never built: scripts/compile_time.py takes their commands from compile_commands.json.
add_library(stiva_compile_time OBJECT EXCLUDE_FROM_ALL compile_time/plain.cpp compile_time/with_stiva.cpp)
target_link_libraries(stiva_compile_time PRIVATE Stiva::stiva)
set_target_properties(stiva_compile_time PROPERTIES EXPORT_COMPILE_COMMANDS ON UNITY_BUILD OFF)
