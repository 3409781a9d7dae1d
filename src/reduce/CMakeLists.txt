# SPDX-License-Identifier: Apache-2.0
target_sources(stiva PRIVATE device.cpp device_schedule.cpp host_schedule.cpp)
