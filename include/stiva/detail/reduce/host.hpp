// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstdint>

#include <stiva/detail/launch/range.hpp>
#include <stiva/detail/memory/workspace.hpp>
#include <stiva/detail/reduce/runs.hpp>
#include <stiva/detail/reduce/schedule.hpp>
#include <stiva/detail/reduce/traps.hpp>

// The named reductions on a CPU.

namespace stiva::detail::reduction {

template <class Op, bool Contiguous>
[[gnu::noinline]] void add_run(typename Op::State& state, const MemoryRun<Op, Contiguous>& run) {
  Op::add(state, run);
}

#ifdef STIVA_DETAIL_CAN_TARGET_AVX2
/// The same lanes in wider vectors. Not AVX-512, which brings fused multiply-adds and so other bits.
template <class Op>
__attribute__((target("avx2"))) void add_run_with_avx2(typename Op::State& state,
                                                       const MemoryRun<Op, true>& run) {
  Op::add(state, run);
}
#endif

template <class Op>
void add_strided(typename Op::State& state, const Source<Op>& source, const Offsets& at,
                 const Offsets& stride, std::int64_t count) {
  if (stride.x != 1 || (Op::has_second_view && stride.y != 1))
    return add_run<Op, false>(state, {source, at, stride, count});
#ifdef STIVA_DETAIL_CAN_TARGET_AVX2
  if (__builtin_cpu_supports("avx2")) return add_run_with_avx2<Op>(state, {source, at, stride, count});
#endif
  add_run<Op, true>(state, {source, at, stride, count});
}

/// Adds elements [begin, end) of a walk that starts at `origin`.
template <class Op>
[[gnu::noinline]] void add_range(typename Op::State& state, const Source<Op>& source, const HostWalk& walk,
                                 Offsets origin, std::int64_t begin, std::int64_t end) {
  const Offsets stride = walk.plan.stride[0];
  for_each_run(walk.plan, begin, end, [&](Offsets row, std::int64_t length) {
    for (std::int64_t done = 0; done < length; done += walk.block) {
      const Offsets at = origin.plus(1, row).plus(done, stride);
      for (std::int64_t i = 0; i < walk.width; ++i)
        add_strided(state, source, at.plus(i, walk.across), stride, std::min(walk.block, length - done));
    }
  });
}

template <class Op, class Exec>
typename Op::Result reduce_on_host(const char* label, const Exec& exec, const Source<Op>& source,
                                   const Plan& plan) {
  using State = typename Op::State;
  const HostSchedule schedule = host_schedule(plan, sizeof(*source.x) * (Op::has_second_view ? 2 : 1));
  State whole = Op::start();
  State* partials = &whole;
  const auto reduce_part = [&](std::int64_t part) {
    const TrapsOff<Op> traps_off;
    const std::int64_t begin = part * schedule.part_length;
    State partial = Op::start();
    add_range(partial, source, schedule.walk, {}, begin,
              std::min(begin + schedule.part_length, schedule.walk.plan.size));
    partials[part] = partial;
  };
  Workspace<Exec> workspace(exec);
  if (schedule.parts > 1) partials = static_cast<State*>(workspace.device(schedule.parts * sizeof(State)));
  run_tasks(label, exec, schedule.parts, TaskRef::to(reduce_part));
  whole = partials[0];
  for (std::int64_t part = 1; part < schedule.parts; ++part) Op::join(whole, partials[part]);
  return Op::finish(whole);
}

}  // namespace stiva::detail::reduction
