// SPDX-License-Identifier: Apache-2.0
// Allocates a large temporary in each step, and names nothing of Stiva's.
#include <vector>

int main() {
  for (char step = 0; step < 10; ++step) {
    const std::vector<char> temporary(1 << 20, step);
    if (static_cast<const volatile char&>(temporary.back()) != step) return 1;
  }
}
