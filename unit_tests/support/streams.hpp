// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "support/backends.hpp"

namespace stiva::test {

/// An instance with a stream of its own on a device. Host back ends have no streams.
template <class Exec>
Exec new_instance() {
  if constexpr (is_device<Exec>)
    return Kokkos::Experimental::partition_space(Exec(), std::vector<int>{1})[0];
  else
    return Exec();
}

/// Holds a device's stream: work that is queued on it waits until let_go(), or until the patience runs out,
/// so that a test which wrongly waits for the stream fails instead of hanging. On the host it holds nothing.
/// A device waits for all streams when it loads a kernel, so launch each kernel once before.
template <class Exec>
class Hold {
 public:
  explicit Hold(const Exec& exec, std::chrono::milliseconds patience = std::chrono::seconds(5))
      : exec_(exec) {
    if constexpr (is_device<Exec>) {
      Kokkos::parallel_for("hold", Kokkos::RangePolicy<Exec>(exec, 0, 1), Spin{flag_.data()});
      watchdog_ = std::thread([this, patience] {
        std::unique_lock lock(mutex_);
        wake_.wait_for(lock, patience, [this] { return is_let_go_; });
        is_let_go_ = true;
        *static_cast<volatile int*>(flag_.data()) = 1;
      });
    }
  }
  ~Hold() {
    let_go();
    exec_.fence();
  }

  bool is_holding() {
    const std::lock_guard lock(mutex_);
    return !is_let_go_;
  }

  void let_go() {
    {
      const std::lock_guard lock(mutex_);
      is_let_go_ = true;
    }
    wake_.notify_all();
    if (watchdog_.joinable()) watchdog_.join();
  }

  struct Spin {
    const volatile int* flag;
    KOKKOS_FUNCTION void operator()(int /*index*/) const {
      while (*flag == 0) {
      }
    }
  };

 private:
  Exec exec_;
  Kokkos::View<int, Kokkos::SharedHostPinnedSpace> flag_{"hold"};
  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_let_go_ = false;
  std::thread watchdog_;
};

}  // namespace stiva::test
