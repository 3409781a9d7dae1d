// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace stiva::profiler {

/// Takes call stacks on the program's threads, without allocating. Unwinding costs as much as a small kernel,
/// so each stack is unwound once. It is recognised later by its return addresses, which lie where they did.
class Unwinder {
 public:
  static constexpr std::size_t max_frames = 64;

  /// The bytes of the return addresses, the innermost first. They last as long as this object.
  [[gnu::noinline]] std::string_view take();

 private:
  std::array<std::uintptr_t, max_frames> addresses_;
};

}  // namespace stiva::profiler
