# SPDX-License-Identifier: Apache-2.0
target_sources(stiva PRIVATE batch_plan.cpp overlap.cpp plan.cpp shape.cpp view_shape.cpp)
