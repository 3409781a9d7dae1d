# SPDX-License-Identifier: Apache-2.0
target_sources(stiva PRIVATE host.cpp pointers.cpp queues.cpp)
if(NOT STIVA_KOKKOS_HAS_CUDA OR STIVA_PORTABLE)
  target_sources(stiva PRIVATE portable.cpp)
endif()
