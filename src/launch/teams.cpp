// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/launch/teams.hpp>

#include <optional>
#include <stdexcept>
#include <utility>

#include <stiva/detail/support/text.hpp>

namespace stiva::detail {

bool is_new_stream(std::uint64_t id) {
  constexpr std::size_t slots = 61;
  thread_local std::optional<std::uint64_t> seen[slots];
  return std::exchange(seen[id % slots], id) != id;
}

void throw_does_not_fit(const std::string& label, const TeamLaunch& launch) {
  throw std::runtime_error("stiva: " + quote(label) + " needs teams of " + std::to_string(launch.team_size) +
                           " threads with " + format_size(launch.scratch_bytes) +
                           " of scratch, which this device cannot hold");
}

}  // namespace stiva::detail
