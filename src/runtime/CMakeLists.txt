# SPDX-License-Identifier: Apache-2.0
# Joins the pool to Kokkos.
target_sources(stiva PRIVATE device_patterns.cpp lifetime.cpp pools.cpp resources.cpp shape_errors.cpp)
