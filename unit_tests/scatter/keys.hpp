// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <vector>

#include "support/any_machine.hpp"

namespace stiva::test {

/// Runs of one key, of any length up to a random bound.
inline std::vector<int> random_keys(Random& random, std::int64_t length, std::int64_t key_count) {
  const std::int64_t longest_run = below(random, 2) * any_length(random, length);
  std::vector<int> keys;
  while (std::ssize(keys) < length)
    keys.insert(keys.end(), 1 + below(random, longest_run + 1), static_cast<int>(below(random, key_count)));
  keys.resize(length);
  return keys;
}

}  // namespace stiva::test
