# SPDX-License-Identifier: Apache-2.0
# Joins the pool to Kokkos.
target_sources(stiva PRIVATE copy_ledger.cpp device_patterns.cpp lifetime.cpp pools.cpp queues.cpp resources.cpp
  view_checks.cpp)
