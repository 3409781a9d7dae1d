# SPDX-License-Identifier: Apache-2.0
stiva_add_benchmark(scatter scatter.cpp)
target_compile_definitions(perf_scatter PRIVATE STIVA_TORCH_BASELINE="${CMAKE_CURRENT_SOURCE_DIR}/index_add.py")
target_link_libraries(perf_scatter PRIVATE stiva_perf_baselines)
