// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>

#include <stiva/detail/backend/machine.hpp>

namespace stiva::test {

struct Gpu {
  const char* name;
  detail::Machine machine;
};

/// The vendors' figures: multiprocessors, their threads, the team size, and KiB of scratch for a team and for
/// a multiprocessor. The last is smaller than any that Kokkos supports.
inline constexpr auto gpus = [] {
  const auto gpu = [](const char* name, int multiprocessors, int threads, int team_size, std::size_t per_team,
                      std::size_t per_multiprocessor) {
    return Gpu{name, {multiprocessors, threads, team_size, per_team << 10, per_multiprocessor << 10}};
  };
  return std::array{gpu("P100", 56, 2048, 256, 48, 64),    gpu("V100", 80, 2048, 256, 48, 96),
                    gpu("T4", 40, 1024, 256, 48, 64),      gpu("A100", 108, 2048, 256, 48, 164),
                    gpu("A10", 72, 1536, 256, 48, 100),    gpu("L40", 142, 1536, 256, 48, 100),
                    gpu("H100", 132, 2048, 256, 48, 228),  gpu("MI250X", 110, 2048, 256, 64, 64),
                    gpu("MI300A", 228, 2048, 256, 64, 64), gpu("portable", 112, 2048, 256, 32, 64),
                    gpu("small", 2, 512, 128, 16, 48)};
}();

}  // namespace stiva::test
