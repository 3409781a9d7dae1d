// SPDX-License-Identifier: Apache-2.0
#include "command/report/page_faults.hpp"

#include <algorithm>

#include "command/report/words.hpp"

namespace stiva::profiler {

// Only the faults of the thread that started Kokkos count. It takes part in every host kernel, so the run
// waits for its faults, while those of the other threads overlap with them.
//
// There are two measures of their time. That thread's system time includes contention for the page tables,
// but also its other system calls, and it advances in coarse ticks. The plug-in's probe is exact, but meets
// no contention. So the system time is used when there is enough of it, held to within a factor of the
// probe's.
double time_per_fresh_page(const Profile& profile) {
  constexpr double most_contention = 4;
  constexpr Nanoseconds least_system_ns = 100'000'000;

  Cost all;
  for (const Label& label : profile.labels)
    if (label.timing) all += label.timing->cost;
  for (const Direct& direct : profile.direct) all += direct.timing.cost;
  if (!profile.watch || all.fresh_pages == 0) return 0;

  const Paging& paging = profile.watch->paging;
  const auto fresh = static_cast<double>(all.fresh_pages);
  // Some sandboxes count no faults.
  const double faulted = paging.probe_faults == 0 ? fresh
                                                  : static_cast<double>(paging.faults) *
                                                        share_of(paging.probe_pages, paging.probe_faults);
  const double main_share =
      paging.main_faults == 0 ? 1 : std::min(share_of(paging.main_faults, paging.faults), 1.0);
  const double probed = std::min(fresh, faulted) * main_share * share_of(paging.probe_ns, paging.probe_pages);
  if (paging.main_system_ns < least_system_ns) return probed / fresh;

  const double in_system =
      static_cast<double>(paging.main_system_ns - std::min(paging.main_system_ns, all.call_ns)) * fresh /
      std::max(fresh, faulted);
  return std::clamp(in_system, probed / most_contention, probed * most_contention) / fresh;
}

}  // namespace stiva::profiler
