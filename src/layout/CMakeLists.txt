# SPDX-License-Identifier: Apache-2.0
target_sources(stiva PRIVATE overlap.cpp plan.cpp view_shape.cpp)
