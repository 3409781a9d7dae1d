# SPDX-License-Identifier: Apache-2.0
target_sources(stiva PRIVATE checks.cpp device_schedule.cpp host_schedule.cpp)
