// SPDX-License-Identifier: Apache-2.0
// A Kokkos tool that knows nothing of Stiva: it prints each allocation and free that it hears of.
#include <cinttypes>
#include <cstdio>

#include "profiler/plugin/hooks.hpp"

using stiva::profiler::SpaceHandle;

void kokkosp_allocate_data(SpaceHandle space, const char* label, const void* /*address*/,
                           std::uint64_t bytes) {
  std::printf("allocate\t%s\t%s\t%" PRIu64 "\n", space.name, label, bytes);
}

void kokkosp_deallocate_data(SpaceHandle space, const char* label, const void* /*address*/,
                             std::uint64_t bytes) {
  std::printf("free\t%s\t%s\t%" PRIu64 "\n", space.name, label, bytes);
}
