# SPDX-License-Identifier: Apache-2.0
target_sources(stiva PRIVATE checks.cpp device_schedule.cpp drop_in.cpp host_schedule.cpp)
