# SPDX-License-Identifier: Apache-2.0
# Joins the pool to Kokkos.
target_sources(stiva PRIVATE copy_ledger.cpp device_patterns.cpp lifetime.cpp ownership.cpp pools.cpp queues.cpp resources.cpp
  std_allocator.cpp view_checks.cpp)
