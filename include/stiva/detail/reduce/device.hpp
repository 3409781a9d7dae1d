// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/grid.hpp>
#include <stiva/detail/reduce/convert.hpp>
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

  typename Converter::Output* target;  ///< or else the mailbox: one kernel serves both
  Mailbox<typename Converter::Output> mailbox;
  Converter convert;
  Reader<Op> reader;

  GridShape grid(const Machine& machine) const {
    return grid_for(fitted_for<State>(machine), reader.items());
  }
  KOKKOS_FORCEINLINE_FUNCTION State accumulate(std::int64_t /*output*/, int first, int step) const {
    return reader.read({}, first, step);
  }
  KOKKOS_FORCEINLINE_FUNCTION void finish(std::int64_t /*output*/, const State& state) const {
    const auto output = convert(Op::finish(state));
    if (target != nullptr)
      *target = output;
    else
      mailbox.post(output);
  }
};

/// The Work of reducing along long axes.
template <class Op, class Converter>
struct LongAxes : Op {
  using State = typename Op::State;
  static constexpr bool has_one_output = false;

  typename Converter::Output* out;
  Converter convert;
  AxisPlan plan;
  Reader<Op> reader;

  GridShape grid(const Machine& machine) const {
    const Machine fitted = fitted_for<State>(machine);
    // Outputs that all read one vector find it in the cache while their teams run together.
    if (Op::has_second_view && plan.second[0] == 0) return long_axes_grid(fitted, plan, reader.items(), 1);
    return long_axes_grid(fitted, plan, reader.items());
  }
  KOKKOS_FORCEINLINE_FUNCTION State accumulate(std::int64_t output, int first, int step) const {
    return reader.read(plan.origin_of(output), first, step);
  }
  KOKKOS_FORCEINLINE_FUNCTION void finish(std::int64_t output, const State& state) const {
    out[plan.kept.locate(output).y] = convert(Op::finish(state));
  }
};

/// Stores the result at `target`, or if that is null waits and returns it.
template <class Op, class Exec, class Converter = Convert<Op>>
auto reduce_on_device(const char* label, Launcher<Exec>& launcher, const Source<Op>& source, const Plan& plan,
                      const Converter& convert = {}, typename Converter::Output* target = nullptr) {
  using Work = WholeView<Op, Converter>;
  using Output = typename Converter::Output;
  const Work work{{}, target, {}, convert, {source, plan}};
  GridKernel<Exec, Work> kernel{work.grid(launcher.machine), work};
  if constexpr (JoinsOnHost<Work>) {
    if (target == nullptr && host_can_join(launcher.machine, kernel.grid))
      return convert(Op::finish(run_grid_to_host(label, label, launcher, kernel)));
  }
  if (target == nullptr) kernel.work.mailbox = Mailbox<Output>(launcher);
  run_grid(label, launcher, kernel);
  return target == nullptr ? kernel.work.mailbox.wait(launcher, label) : Output();
}

template <class Op, class Exec, class Converter = Convert<Op>>
void reduce_axes_on_device(const char* label, Launcher<Exec>& launcher, const Source<Op>& source,
                           const AxisPlan& plan, typename Converter::Output* out,
                           const Converter& convert = {}) {
  if (has_short_axes(plan)) {
    const ShortAxes<Op, Converter> work{{}, source, out, convert, plan};
    return run_short_axes(label, launcher, plan, work.used_pack_width(), work);
  }
  const LongAxes<Op, Converter> work{{}, out, convert, plan, {source, plan.reduced}};
  GridKernel<Exec, LongAxes<Op, Converter>> kernel{work.grid(launcher.machine), work};
  run_grid(label, launcher, kernel);
}

}  // namespace stiva::detail::reduction
