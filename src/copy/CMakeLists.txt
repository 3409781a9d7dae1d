# SPDX-License-Identifier: Apache-2.0
target_sources(stiva PRIVATE
  accounting.cpp batch.cpp checks.cpp engine.cpp helper_threads.cpp host_kernels.cpp job.cpp transfer.cpp)
find_package(Threads REQUIRED)
target_link_libraries(stiva PRIVATE Threads::Threads)
