# SPDX-License-Identifier: Apache-2.0
stiva_add_benchmark(exact exact.cpp)
if(STIVA_KOKKOS_HAS_CUDA)
  find_package(CUDAToolkit REQUIRED)
  target_link_libraries(perf_exact PRIVATE CUDA::cublas)
endif()
