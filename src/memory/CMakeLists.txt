# SPDX-License-Identifier: Apache-2.0
# Joins the pool to Kokkos.
target_sources(stiva PRIVATE
  copy_ledger.cpp device_patterns.cpp ownership.cpp pools.cpp report.cpp resources.cpp std_allocator.cpp team_ledger.cpp
  workspace_pools.cpp)
