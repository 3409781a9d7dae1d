// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cfenv>

namespace stiva::detail::reduction {

/// Keeps an operation's quick pass from trapping, or from leaving a flag, on this thread.
template <class Op>
class TrapsOff {
 public:
  TrapsOff() {
    if constexpr (Op::may_overflow) std::feholdexcept(&before_);
  }
  TrapsOff(const TrapsOff&) = delete;
  TrapsOff& operator=(const TrapsOff&) = delete;
  ~TrapsOff() {
    if constexpr (Op::may_overflow) std::fesetenv(&before_);
  }

 private:
  std::fenv_t before_;
};

}  // namespace stiva::detail::reduction
