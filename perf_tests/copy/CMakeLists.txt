# SPDX-License-Identifier: Apache-2.0
stiva_add_benchmark(copy copy.cpp)
stiva_add_benchmark(transfers transfers.cpp)
target_link_libraries(perf_transfers PRIVATE stiva_perf_baselines)
