# SPDX-License-Identifier: Apache-2.0
target_sources(stiva PRIVATE checks.cpp engine.cpp host_kernels.cpp job.cpp transfer.cpp)
