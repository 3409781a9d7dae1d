// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "support/any_machine.hpp"

namespace stiva::test {

/// Stretches of empty, short and long segments, with elements to spare at both ends.
struct RandomSegments {
  std::vector<int> offsets;
  std::vector<double> values;

  RandomSegments(Random& random, std::int64_t length)
      : offsets{static_cast<int>(below(random, 2) * below(random, 50))} {
    while (offsets.back() + std::ssize(offsets) < length) {
      const std::int64_t longest = any_length(random, length);
      for (auto count = 1 + any_length(random, length / (longest + 4)); count > 0; --count)
        offsets.push_back(offsets.back() + static_cast<int>(below(random, longest + 1)));
    }
    values.resize(offsets.back() + below(random, 2) * any_length(random, length));
    for (double& value : values) value = static_cast<double>(below(random, 41) - 20);
  }

  std::size_t count() const { return offsets.size() - 1; }
  std::vector<double> sums() const {
    std::vector<double> sums(count());
    for (std::size_t s = 0; s < count(); ++s)
      sums[s] = std::accumulate(values.begin() + offsets[s], values.begin() + offsets[s + 1], 0.0);
    return sums;
  }
};

}  // namespace stiva::test
