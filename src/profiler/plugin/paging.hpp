// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <sys/types.h>

#include "profiler/format/profile.hpp"

// Page faults are most of what a host temporary costs, and they fall outside the call that allocates it.
namespace stiva::profiler {

/// How many pages of this memory are not resident. It touches none of them.
Count count_fresh_pages(const void* address, Bytes bytes);

/// False in a sandbox, such as gVisor, that calls every page resident.
bool can_count_fresh_pages();

/// Counts from its construction, which is on the thread that starts Kokkos.
class PagingMeter {
 public:
  PagingMeter();

  /// With `probe`, it also times faults of its own, once.
  Paging read(bool probe);

 private:
  Paging counters() const;

  pid_t main_thread_;
  Paging start_;
  Paging probe_;
};

}  // namespace stiva::profiler
