// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <mutex>

#include <stiva/detail/launch/range.hpp>
#include <stiva/errors.hpp>

namespace stiva::detail::copying {

/// While it lives, a few threads are awake to share the host's part of one copy; otherwise they sleep. They
/// are Stiva's own, because a GPU build of Kokkos often has no parallel back end for the host.
class STIVA_API HelperThreads {
 public:
  /// Unless `wanted`, or while another copy has the helpers, the caller works alone.
  explicit HelperThreads(bool wanted);
  HelperThreads(const HelperThreads&) = delete;
  ~HelperThreads();

  /// How many there are, beside the caller: none if the process may run on one core only.
  static int count();

  /// Returns when the tasks are done. They must not throw.
  void run(std::int64_t tasks, TaskRef task) const;

 private:
  std::unique_lock<std::mutex> turn_;
};

}  // namespace stiva::detail::copying
