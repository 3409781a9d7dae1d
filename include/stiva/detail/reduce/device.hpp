// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <mutex>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/grid.hpp>
#include <stiva/detail/reduce/destination.hpp>
#include <stiva/detail/reduce/runs.hpp>
#include <stiva/detail/reduce/schedule.hpp>

// The named reductions on a GPU.

namespace stiva::detail::reduction {

/// Reads a BatchPlan's items. Each is about 64 bytes, all in flight at once.
template <class Op>
struct Reader {
  using State = typename Op::State;
  using T = typename Op::Element;

  static constexpr int views = Op::has_second_view ? 2 : 1;
  static constexpr int pack_width = sizeof(T) < 16 ? 16 / sizeof(T) : 1;
  static constexpr int packs = sizeof(T) == 1 ? 2 : 4 / views;
  static constexpr int singles = (sizeof(T) > 8 ? 4 : sizeof(T) == 8 ? 8 : 16) / views;

  struct alignas(16) Pack {
    T values[pack_width];
  };

  Source<Op> source;
  BatchPlan batches;

  Reader(const Source<Op>& from, const Plan& plan)
      : source(from), batches(make_batch_plan(plan, {pack_width, packs, singles, Op::has_second_view})) {}

  KOKKOS_FORCEINLINE_FUNCTION State read(std::int64_t origin, int first, int step) const {
    const Source<Op> from{source.x + origin, source.y};
    State state = Op::start();
    if (pack_width > 1 && batches.is_packed) {
      const auto addresses =
          reinterpret_cast<std::uintptr_t>(from.x) | reinterpret_cast<std::uintptr_t>(from.y);
      // Alignment changes how a pack is loaded, never which elements it holds.
      const bool is_aligned = batches.keeps_alignment && addresses % sizeof(Pack) == 0;
      for (std::int64_t item = first; item < batches.items.size; item += step) {
        const Offsets at = batches.items.locate(item);
        Op::add(state, is_aligned ? load_packs<true>(from, at) : load_packs<false>(from, at));
      }
    } else {
      for (std::int64_t item = first; item < batches.items.size; item += step) {
        Op::add(state, Batch<Op, singles>::load(from, batches.items.locate(item), batches.slot));
      }
    }
    // The last threads had the fewest items.
    for (std::int64_t n = step - 1 - first; n < batches.rest.size; n += step) {
      Op::add(state, Batch<Op, 1>::load(from, batches.rest.locate(n).plus(1, batches.rest_origin), {}));
    }
    return state;
  }

  template <bool Aligned>
  KOKKOS_FORCEINLINE_FUNCTION static void load_pack(const T* from, T* to) {
    if constexpr (Aligned) {
      const Pack pack = *reinterpret_cast<const Pack*>(from);
      for (int i = 0; i < pack_width; ++i) to[i] = pack.values[i];
    } else {
      for (int i = 0; i < pack_width; ++i) to[i] = from[i];
    }
  }

  template <bool Aligned>
  KOKKOS_FORCEINLINE_FUNCTION auto load_packs(const Source<Op>& from, const Offsets& first) const {
    Batch<Op, packs * pack_width> batch;
    for (int p = 0; p < packs; ++p) {
      const Offsets at = first.plus(p, batches.slot);
      load_pack<Aligned>(from.x + at.x, batch.x + p * pack_width);
      if constexpr (Op::has_second_view) {
        load_pack<Aligned>(from.y + at.y, batch.y + p * pack_width);
      } else {
        for (int i = 0; i < pack_width; ++i) batch.y[p * pack_width + i] = at.y + i * batches.y_in_pack;
      }
    }
    return batch;
  }
};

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

/// Along short axes one output has too few loads to keep in flight, so a thread takes several outputs.
template <class Exec, class Op, class Out>
struct ShortAxesKernel {
  using State = typename Op::State;
  static constexpr int outputs_per_thread = sizeof(State) <= 24 ? 4 : 2;
  static constexpr int resident_teams = 4;

  static GridShape grid_on(const Machine& machine, const AxisPlan& axes) {
    const auto bytes_for = [&](int threads) {
      Machine trial = machine;
      trial.team_size = threads;
      return scratch_bytes(wide_grid(trial, axes, outputs_per_thread));
    };
    return wide_grid(machine.fitted(bytes_for, resident_teams), axes, outputs_per_thread);
  }
  static std::size_t scratch_bytes(const GridShape& shape) {
    return team_array_bytes<State>(shape.lanes == 1 ? 0 : shape.lanes * pitch_of(shape));
  }

  GridShape grid;
  Source<Op> source;
  Out* out;
  AxisPlan plan;

  KOKKOS_FORCEINLINE_FUNCTION int tile_length() const { return grid.columns * outputs_per_thread; }
  /// Each lane's row of the team array starts in other banks.
  KOKKOS_FORCEINLINE_FUNCTION static int pitch_of(const GridShape& shape) {
    const int padding = static_cast<int>(128 / sizeof(State)) / shape.lanes;
    return shape.columns * outputs_per_thread + (padding > 1 ? padding : 1);
  }
  KOKKOS_FORCEINLINE_FUNCTION int pitch() const { return pitch_of(grid); }

  KOKKOS_FUNCTION void operator()(const TeamMember<Exec>& team) const {
    const ThreadPosition position = ThreadPosition::of(team.team_rank(), grid);
    const std::int64_t tile_start = std::int64_t{team.league_rank()} * tile_length();
    const std::int64_t left = grid.outputs - tile_start;
    const int count = left < tile_length() ? static_cast<int>(left) : tile_length();

    State states[outputs_per_thread];
    std::int64_t origins[outputs_per_thread];
    for (int k = 0; k < outputs_per_thread; ++k) {
      states[k] = Op::start();
      // A place past the end repeats the first output, which keeps branches out of the loop below.
      const int place = position.column + k * grid.columns;
      origins[k] = place < count ? tile_start + place : tile_start;
    }
    locate_all(origins);
    const auto length = static_cast<int>(plan.reduced.size);
    for (int n = position.lane; n < length;) {
      const Source<Op> row{source.x + plan.reduced.locate(n).x};
      const auto has = [&](int depth) {
        return plan.reduced.rank == 1 && n + (depth - 1) * grid.lanes < length;
      };
      n += grid.lanes * (has(4)   ? add<4>(states, row, origins)
                         : has(3) ? add<3>(states, row, origins)
                         : has(2) ? add<2>(states, row, origins)
                                  : add<1>(states, row, origins));
    }

    if (grid.lanes == 1) {
      for (int k = 0; k < outputs_per_thread; ++k) {
        const int place = position.column + k * grid.columns;
        if (place < count) store(tile_start + place, states[k]);
      }
      return;
    }
    State* const cells = team_array<State>(team, grid.lanes * pitch());
    for (int k = 0; k < outputs_per_thread; ++k) {
      cells[position.lane * pitch() + position.column + k * grid.columns] = states[k];
    }
    team.team_barrier();
    for (int place = team.team_rank(); place < count; place += grid.team_size) {
      State state = cells[place];
      for (int lane = 1; lane < grid.lanes; ++lane) Op::join(state, cells[lane * pitch() + place]);
      store(tile_start + place, state);
    }
  }

  /// Adds this lane's next Depth elements of each output, and returns Depth.
  template <int Depth>
  KOKKOS_FORCEINLINE_FUNCTION int add(State* states, const Source<Op>& row,
                                      const std::int64_t* origins) const {
    const Offsets step{grid.lanes * plan.reduced.stride[0].x, 0};
    Batch<Op, Depth> loaded[outputs_per_thread];
    for (int k = 0; k < outputs_per_thread; ++k)
      loaded[k] = Batch<Op, Depth>::load(row, {origins[k], 0}, step);
    for (int k = 0; k < outputs_per_thread; ++k) Op::add(states[k], loaded[k]);
    return Depth;
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(std::int64_t output, const State& state) const {
    out[plan.kept.locate(output).y] = Convert<Out>{}(Op::finish(state));
  }

  /// Replaces the numbers of outputs by the offsets of their inputs.
  KOKKOS_FORCEINLINE_FUNCTION void locate_all(std::int64_t (&outputs)[outputs_per_thread]) const {
    const Plan& kept = plan.kept;
    std::int64_t offsets[outputs_per_thread] = {};
    for (int d = 0; d < kept.rank - 1; ++d) {
      for (int k = 0; k < outputs_per_thread; ++k)
        offsets[k] += kept.extent[d].split(outputs[k]) * kept.stride[d].x;
    }
    for (int k = 0; k < outputs_per_thread; ++k)
      outputs[k] = offsets[k] + outputs[k] * kept.stride[kept.rank - 1].x;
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
    launch_teams<Kernel::resident_teams>(label, launcher.exec, launcher.machine,
                                         {grid.tiles, grid.team_size, Kernel::scratch_bytes(grid)},
                                         Kernel{grid, source, out, plan});
  } else {
    const LongAxes<Op, Out> work{{}, out, plan.kept, {source, plan.reduced}};
    GridKernel<Exec, LongAxes<Op, Out>> kernel{work.grid(launcher.machine, plan), work};
    run_grid(label, launcher, kernel);
  }
}

}  // namespace stiva::detail::reduction
