# SPDX-License-Identifier: Apache-2.0
target_sources(stiva PRIVATE outbox.cpp scatter_schedule.cpp)
