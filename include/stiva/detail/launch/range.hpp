// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <type_traits>

#include <stiva/detail/backend/traits.hpp>

// Launches without teams.

namespace stiva::detail {

/// Without this hint Kokkos may pass a kernel of 512 bytes through constant memory, and wait for that to be
/// free.
using AsArgument = Kokkos::Experimental::WorkItemProperty::HintLightWeight_t;

/// A GPU may limit a kernel's arguments to 4 KiB. Beyond that the hint would mean global memory, which is
/// slower than Kokkos' own choice.
template <class Kernel>
using LaunchHintFor =
    std::conditional_t<sizeof(Kernel) <= 3584, AsArgument, Kokkos::Experimental::WorkItemProperty::None_t>;

template <class Exec>
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>, AsArgument>;

/// A reference to `work(task)` with its type erased, so that all operations share one Kokkos kernel.
struct TaskRef {
  const void* work;
  void (*call)(const void* work, std::int64_t task);

  template <class Work>
  static TaskRef to(const Work& work) {
    return {&work, [](const void* erased, std::int64_t task) { (*static_cast<const Work*>(erased))(task); }};
  }
  void operator()(std::int64_t task) const { call(work, task); }
};

/// For a host instance. Returns when the tasks are done.
template <class Exec>
void run_tasks(const char* label, const Exec& exec, std::int64_t count, TaskRef task) {
  // Waking threads costs more than one task does. A tool still sees a kernel.
  if (is_synchronous<Exec> && count == 1 && !Kokkos::Tools::profileLibraryLoaded()) return task(0);
  Kokkos::parallel_for(label, Range<Exec>(exec, 0, count), task);
  if (!is_synchronous<Exec>) exec.fence(label);
}

}  // namespace stiva::detail
