// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <utility>

#include <stiva/detail/device/driver.hpp>

namespace stiva::detail {

/// A stream that no other queue has now.
STIVA_API Record<driver::Instance> take_stream(Priority priority);
STIVA_API void recycle_stream(Record<driver::Instance> stream, Priority priority) noexcept;

/// Stands in for a point of a stream that cannot mark one: it waits, once, for all that the stream has by
/// then.
template <class Exec>
class WholeStream final : public pool::Mark {
 public:
  explicit WholeStream(const Exec& exec) : record_(exec) {}

  /// Blocks, because a loop that polled would otherwise never end.
  bool ready() const override {
    wait();
    return true;
  }
  void wait() const override {
    if (is_done_ || !record_.is_open()) return;
    record_.stream().wait();
    is_done_ = true;
  }

 private:
  Record<Exec> record_;
  mutable std::atomic<bool> is_done_ = false;
};

}  // namespace stiva::detail
