// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstdint>

#include <stiva/detail/launch/launcher.hpp>
#include <stiva/detail/launch/range.hpp>
#include <stiva/detail/launch/teams.hpp>
#include <stiva/detail/reduce/segments.hpp>
#include <stiva/detail/reduce/traps.hpp>

// Reductions of segments on a CPU. The parts do not depend on the number of threads, so neither do the bits.

namespace stiva::detail::reduction {

/// Takes the job by value, so that the compiler need not reload its members after each store.
template <class Terms, class Index>
[[gnu::flatten]] void reduce_part_of_path(const SegmentJob<Terms, Index> job, std::int64_t part,
                                          std::int64_t share) {
  const TrapsOff<Terms> traps_off;
  const MergePath<Index>& path = job.path;
  const std::int64_t first = path.segment_at(part * share), last = path.segment_at((part + 1) * share);
  const std::int64_t stop = path.element_at((part + 1) * share, last), limit = path.start_of(path.segments());
  std::int64_t begin = path.element_at(part * share, first);
  if (first < last) {
    // The first may have started in an earlier part. That leaves the loop two tests for each segment.
    const std::int64_t start = path.offset(first), end = path.offset(first + 1);
    if (start != path.start_of(first) || end < start || end > limit)
      return job.report_offset(first, path.segments());
    job.end_segment(part, first, first, job.reduce(first, begin, end));
    begin = end;
  }
  for (std::int64_t segment = first + 1; segment < last; ++segment) {
    const std::int64_t end = path.offset(segment + 1);
    if (end < begin || end > limit) [[unlikely]]
      return job.report_offset(segment, path.segments());
    job.store(segment, job.reduce(segment, begin, end));
    begin = end;
  }
  job.close(part, share, job.head_of(part, first, last),
            last < path.segments() ? job.reduce(last, begin, stop) : job.start());
}

template <class Exec, class Terms, class Index>
void reduce_segments_on_host(const char* label, Launcher<Exec>& launcher, SegmentJob<Terms, Index> job) {
  // A functor may take long over one index.
  constexpr std::int64_t min_share = RunsFunctor<Terms> ? 512 : 8192, max_parts = 1024;
  if constexpr (!is_synchronous<Exec>) launcher.exec.fence(label);
  const std::int64_t share = std::max(min_share, divide_up(job.path.length(), max_parts));
  const std::int64_t parts = divide_up(job.path.length(), share);
  using Carried = Carry<typename Terms::State>;
  job.carries = static_cast<Carried*>(launcher.workspace.device(parts * sizeof(Carried)));
  const auto reduce_part = [&](std::int64_t part) { reduce_part_of_path(job, part, share); };
  run_tasks(label, launcher.exec, parts, TaskRef::to(reduce_part));
  if (job.faults.log->has_fault != 0) return;
  const TrapsOff<Terms> traps_off;
  for (std::int64_t part = 1; part < parts; ++part) job.finish(part, job.accumulate(part, 0, 1));
}

}  // namespace stiva::detail::reduction
