// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <bit>

#include "support/backends.hpp"
#include "support/gpus.hpp"
#include "support/random.hpp"

namespace stiva::test {

/// A GPU that this one can stand in for, or one whose teams are a host's threads.
template <class Exec>
detail::Machine any_machine(Random& random) {
  const detail::Machine real = detail::machine_of(Exec());
  if constexpr (is_device<Exec>) {
    detail::Machine other = gpus[below(random, gpus.size())].machine;
    other.team_size = std::min(other.team_size, real.team_size);
    other.scratch_per_team = std::min(other.scratch_per_team, real.scratch_per_team);
    other.scratch_per_multiprocessor =
        std::min(other.scratch_per_multiprocessor, real.scratch_per_multiprocessor);
    other.can_poll = real.can_poll && one_in(random, 2);
    return other;
  } else {
    const int largest = static_cast<int>(std::bit_floor<unsigned>(std::min(Exec().concurrency(), 32)));
    const int team_size = std::max(largest >> below(random, 3), 1);
    return {.multiprocessors = static_cast<int>(1 + below(random, 3)),
            .threads_per_multiprocessor = 4 * team_size,
            .team_size = team_size,
            .can_poll = one_in(random, 2)};
  }
}

/// A length from 0 to `longest`, evenly spread over the powers of two.
inline std::int64_t any_length(Random& random, std::int64_t longest) {
  const auto bits = below(random, static_cast<std::int64_t>(std::bit_width<std::uint64_t>(longest)) + 1);
  return below(random, std::min(std::int64_t{2} << bits, longest + 1));
}

/// For a GPU's kernels. A host's threads share few cores, which makes a barrier slow.
template <class Exec>
std::int64_t longest_for_teams() {
  return longest_input<Exec>(3'000'000, Exec().concurrency() == 1 ? 20'000 : 2500);
}

}  // namespace stiva::test
