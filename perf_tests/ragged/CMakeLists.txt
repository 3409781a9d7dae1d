# SPDX-License-Identifier: Apache-2.0
stiva_add_benchmark(ragged cub.cpp keys.cpp scans.cpp segments.cpp)
set_target_properties(perf_ragged PROPERTIES UNITY_BUILD ON)
set_source_files_properties(cub.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(perf_ragged PRIVATE STIVA_TORCH_BASELINE="${CMAKE_CURRENT_SOURCE_DIR}/index_add.py")
target_link_libraries(perf_ragged PRIVATE stiva_perf_libraries)
