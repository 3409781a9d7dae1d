// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <mutex>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/grid.hpp>
#include <stiva/detail/reduce/destination.hpp>
#include <stiva/detail/reduce/reader.hpp>
#include <stiva/detail/reduce/schedule.hpp>
#include <stiva/detail/reduce/short_axes.hpp>

// The named reductions on a GPU.

namespace stiva::detail::reduction {

/// The Work (grid.hpp) of reducing a whole View.
template <class Op, class Converter>
struct WholeView : Op {
  using State = typename Op::State;
  static constexpr bool has_one_output = true;
  static constexpr bool joins_on_host = std::is_arithmetic_v<State>;

  Destination<Converter> destination;
  Reader<Op> reader;

  GridShape grid(const Machine& machine) const {
    return grid_for(fitted_for<State>(machine), reader.batches.items.size + reader.batches.rest.size);
  }

  KOKKOS_FORCEINLINE_FUNCTION State accumulate(std::int64_t /*output*/, int first, int step) const {
    return reader.read(0, first, step);
  }
  KOKKOS_FORCEINLINE_FUNCTION void finish(std::int64_t /*output*/, const State& state) const {
    destination.put(Op::finish(state));
  }
};

/// The Work of reducing along long axes.
template <class Op, class Out>
struct LongAxes : Op {
  using State = typename Op::State;
  static constexpr bool has_one_output = false;

  Out* out;
  Plan kept;
  Reader<Op> reader;

  GridShape grid(const Machine& machine, const AxisPlan& plan) const {
    return deep_grid(fitted_for<State>(machine), plan, reader.batches);
  }
  KOKKOS_FORCEINLINE_FUNCTION State accumulate(std::int64_t output, int first, int step) const {
    return reader.read(kept.locate(output).x, first, step);
  }
  KOKKOS_FORCEINLINE_FUNCTION void finish(std::int64_t output, const State& state) const {
    out[kept.locate(output).y] = Convert<Out>{}(Op::finish(state));
  }
};

/// Kokkos sizes an instance's scratch for reductions, and then launches, without a lock between the two.
STIVA_API std::mutex& kokkos_reduce_mutex();

/// The `kokkos` strategy: each index of a Kokkos::parallel_reduce is one thread's share of a Work.
template <class Work>
struct ShareReducer {
  using value_type = typename Work::State;

  int shares;
  Work work;

  KOKKOS_FUNCTION void init(value_type& state) const { state = work.start(); }
  KOKKOS_FUNCTION void join(value_type& state, const value_type& other) const { work.join(state, other); }
  KOKKOS_FUNCTION void final(value_type& state) const { work.finish(0, state); }
  KOKKOS_FUNCTION void operator()(int share, value_type& state) const {
    work.join(state, work.accumulate(0, share, shares));
  }
};

template <class Exec, class Work>
void run_whole_view(const char* label, Launcher<Exec>& launcher, GridKernel<Exec, Work>& kernel) {
  if (uses_grid<Exec>()) return run_grid(label, launcher, kernel);
  using Policy = Kokkos::RangePolicy<Exec, Kokkos::IndexType<int>, AsArgument>;
  const int shares = kernel.grid.parts * kernel.grid.lanes;
  const std::lock_guard lock(kokkos_reduce_mutex());
  Kokkos::parallel_reduce(label, Policy(launcher.exec, 0, shares), ShareReducer<Work>{shares, kernel.work});
}

template <class Op, class Exec, class Converter>
auto whole_view_kernel(const Launcher<Exec>& launcher, const Source<Op>& source, const Plan& plan,
                       const Destination<Converter>& destination) {
  const WholeView<Op, Converter> work{{}, destination, {source, plan}};
  return GridKernel<Exec, WholeView<Op, Converter>>{work.grid(launcher.machine), work};
}

template <class Op, class Exec, class Converter>
void reduce_on_device(const char* label, Launcher<Exec>& launcher, const Source<Op>& source, const Plan& plan,
                      const Destination<Converter>& destination) {
  auto kernel = whole_view_kernel(launcher, source, plan, destination);
  run_whole_view(label, launcher, kernel);
}

template <class Op, class Exec>
typename Op::Result reduce_on_device(const char* label, Launcher<Exec>& launcher, const Source<Op>& source,
                                     const Plan& plan) {
  using Result = typename Op::Result;
  auto kernel = whole_view_kernel(launcher, source, plan, Destination<Convert<Result>>());
  if constexpr (JoinsOnHost<decltype(kernel.work)>) {
    if (uses_grid<Exec>() && suits_the_host(launcher.machine, kernel.grid))
      return Op::finish(run_grid_to_host(label, label, launcher, kernel));
  }
  const Mailbox<Result> mailbox = kernel.work.destination.mailbox = Mailbox<Result>(launcher);
  run_whole_view(label, launcher, kernel);
  return mailbox.wait(launcher, label);
}

template <class Op, class Exec, class Out>
void reduce_axes_on_device(const char* label, Launcher<Exec>& launcher, const Source<Op>& source,
                           const AxisPlan& plan, Out* out) {
  if (has_short_outputs(plan)) {
    using Kernel = ShortAxesKernel<Exec, Op, Out>;
    const GridShape grid = Kernel::grid_on(launcher.machine, plan);
    launch_teams<Kernel::resident_teams>(
        label, launcher.exec, launcher.machine, {grid.tiles, grid.team_size, Kernel::scratch_bytes(grid)},
        Kernel{grid, source, out, plan, Kernel::rows_are_aligned(source, plan.kept)});
  } else {
    const LongAxes<Op, Out> work{{}, out, plan.kept, {source, plan.reduced}};
    GridKernel<Exec, LongAxes<Op, Out>> kernel{work.grid(launcher.machine, plan), work};
    run_grid(label, launcher, kernel);
  }
}

}  // namespace stiva::detail::reduction
