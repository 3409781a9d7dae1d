# SPDX-License-Identifier: Apache-2.0
target_sources(stiva PRIVATE scan_schedule.cpp)
