# SPDX-License-Identifier: Apache-2.0
stiva_add_benchmark(reduce shapes.cpp whole.cpp)
set_target_properties(perf_reduce PROPERTIES UNITY_BUILD ON)
target_link_libraries(perf_reduce PRIVATE stiva_perf_baselines)

stiva_add_benchmark(rows rows.cpp)
target_link_libraries(perf_rows PRIVATE stiva_perf_baselines)

stiva_add_benchmark(segments segments.cpp sparse.cpp)
target_link_libraries(perf_segments PRIVATE stiva_perf_baselines)

stiva_add_benchmark(functors functors.cpp)

# Never built: scripts/compile_time.py takes their commands from compile_commands.json.
add_library(stiva_compile_time OBJECT EXCLUDE_FROM_ALL compile_time/plain.cpp compile_time/with_stiva.cpp)
target_link_libraries(stiva_compile_time PRIVATE Stiva::stiva)
set_target_properties(stiva_compile_time PROPERTIES EXPORT_COMPILE_COMMANDS ON UNITY_BUILD OFF)
