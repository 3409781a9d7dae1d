# SPDX-License-Identifier: Apache-2.0
stiva_add_benchmark(scan scan.cpp)
target_link_libraries(perf_scan PRIVATE stiva_perf_baselines)
