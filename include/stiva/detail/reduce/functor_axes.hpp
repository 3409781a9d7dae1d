// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/registers.hpp>
#include <stiva/detail/reduce/functor_host.hpp>
#include <stiva/detail/reduce/host_tiles.hpp>
#include <stiva/detail/reduce/short_axes_kernel.hpp>

// stiva::parallel_reduce of a functor along axes.

namespace stiva::detail::reduction {

/// The Work of run_grid, run_short_axes and run_axes_on_host. Bit d of `Mask` is set if the Box's
/// dimension d is reduced. Outputs and items are both numbered with the fastest dimension first.
template <class Box, unsigned Mask, class Rules>
struct FunctorAxes {
  using State = typename Rules::Value;
  using Point = std::int64_t[Box::rank];
  static constexpr bool has_one_output = false;
  static constexpr bool runs_functor = true;
  static constexpr unsigned kept_mask = ~Mask & ((1U << Box::rank) - 1);
  static constexpr int width = outputs_per_thread<State>;

  Box box;
  std::int64_t items;  ///< of each output
  State* out;
  Kokkos::Array<std::int64_t, Box::rank> out_stride;
  Rules rules;
  RegisterFloor<sizeof(State), 0> registers = {};

  KOKKOS_FORCEINLINE_FUNCTION State start() const { return start_value(rules); }
  KOKKOS_FORCEINLINE_FUNCTION void join(State& state, const State& other) const { rules.join(state, other); }

  /// Sets the indices of those dimensions from their flat number.
  template <unsigned Dimensions>
  KOKKOS_FORCEINLINE_FUNCTION void locate(std::int64_t n, Point& point) const {
    for (int d = 0; d < Box::rank; ++d) {
      if ((Dimensions >> d & 1) != 0)
        point[d] = box.lower[d] + (Dimensions >> d == 1 ? n : box.extent[d].split(n));
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION void add(State& state, Point& point, std::int64_t item) const {
    locate<Mask>(item, point);
    Box::add(rules, state, point);
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(std::int64_t output, State& state) const {
    Point point;
    locate<kept_mask>(output, point);
    std::int64_t offset = 0;
    for (int d = 0; d < Box::rank; ++d) {
      if ((kept_mask >> d & 1) != 0) offset += (point[d] - box.lower[d]) * out_stride[d];
    }
    rules.final(state);
    out[offset] = state;
  }

  // On a GPU, calls that follow each other without a branch have their loads in flight together, if nvcc
  // gives them the registers.

  template <int InFlight = width>
  KOKKOS_FORCEINLINE_FUNCTION State accumulate(std::int64_t output, int first, int step) const {
    if constexpr (InFlight > 1) registers.hold();
    Point point;
    locate<kept_mask>(output, point);
    State state = start();
    std::int64_t item = first;
    if constexpr (InFlight > 1) {
      STIVA_DETAIL_NO_UNROLL
      while (item + std::int64_t{InFlight - 1} * step < items) {
        STIVA_DETAIL_UNROLL
        for (int k = 0; k < InFlight; ++k, item += step) add(state, point, item);
      }
    }
    STIVA_DETAIL_NO_UNROLL
    for (; item < items; item += step) add(state, point, item);
    return state;
  }

  KOKKOS_FORCEINLINE_FUNCTION void accumulate_each(State* states, const std::int64_t* outputs, int count,
                                                   int lane, int lanes) const {
    if (count < width) {
      // The functor must not see an output twice. Arrays in registers take only constant indices.
      STIVA_DETAIL_NO_UNROLL
      for (int own = 0; own < count; ++own) {
        const State state =
            accumulate<1>(outputs[0] + own * (outputs[width > 1 ? 1 : 0] - outputs[0]), lane, lanes);
        for (int k = 0; k < width; ++k) states[k] = k == own ? state : states[k];
      }
      return;
    }
    Point points[width];
    for (int k = 0; k < width; ++k) locate<kept_mask>(outputs[k], points[k]);
    const auto add_to_each = [&](int item) {
      STIVA_DETAIL_UNROLL
      for (int k = 0; k < width; ++k) add(states[k], points[k], item);
    };
    int item = lane;
    STIVA_DETAIL_NO_UNROLL
    for (; item + lanes < static_cast<int>(items); item += 2 * lanes) {
      add_to_each(item);
      add_to_each(item + lanes);
    }
    if (item < static_cast<int>(items)) add_to_each(item);
  }

  // On a CPU the innermost loop is over the fastest dimension, be it kept or reduced.

  [[gnu::flatten]] void reduce(const HostTile<State>& tile) const {
    const auto keep = [&](std::int64_t output, State& state) {
      if (tile.partials != nullptr)
        tile.partials[output] = state;
      else
        finish(output, state);
    };
    Point point;
    if constexpr ((Mask & 1) != 0) {
      for (std::int64_t output = tile.first_output; output < tile.end_output; ++output) {
        locate<kept_mask>(output, point);
        State state = start();
        if (tile.end_item - tile.first_item >= min_items_for_lanes)
          add_items(state, point, tile);
        else
          add_few_items(state, point, tile);
        keep(output, state);
      }
    } else {
      constexpr std::int64_t max_width = std::max<std::int64_t>(16384 / sizeof(State), 1);
      State states[max_width];
      for (std::int64_t output = tile.first_output; output < tile.end_output;) {
        locate<kept_mask>(output, point);
        const auto first = static_cast<typename Box::index_type>(point[0]);
        const auto count = static_cast<int>(std::min(
            {max_width, tile.end_output - output, box.lower[0] + box.extent[0].length() - point[0]}));
        std::fill_n(states, count, start());
        for (std::int64_t item = tile.first_item; item < tile.end_item; ++item) {
          locate<Mask>(item, point);
          for (int i = 0; i < count; ++i) {
            const auto index = first + i;  // in the index type, so that the loop vectorises
            point[0] = static_cast<std::int64_t>(index);
            Box::add(rules, states[i], point);
          }
        }
        for (int i = 0; i < count; ++i) keep(output++, states[i]);
      }
    }
  }

 private:
  static constexpr std::int64_t min_items_for_lanes = 32;

  void add_few_items(State& state, Point& point, const HostTile<State>& tile) const {
    if constexpr (Mask == 1) {
      // In the policy's own type, so that the compiler can step through the functor's addresses.
      using Index = typename Box::index_type;
      const auto stop = static_cast<Index>(box.lower[0] + tile.end_item);
      for (auto index = static_cast<Index>(box.lower[0] + tile.first_item); index < stop; ++index) {
        point[0] = static_cast<std::int64_t>(index);
        Box::add(rules, state, point);
      }
    } else {
      for (std::int64_t item = tile.first_item; item < tile.end_item; ++item) add(state, point, item);
    }
  }

  void add_items(State& state, const Point& point, const HostTile<State>& tile) const {
    Box of_output = box;
    for (int d = 0; d < Box::rank; ++d) {
      if ((kept_mask >> d & 1) == 0) continue;
      of_output.lower[d] = point[d];
      of_output.extent[d] = Extent();
    }
    add_on_host(of_output, rules, tile.first_item, tile.end_item - tile.first_item, state);
  }
};

/// `plan` comes from the Box's shape().
template <class Exec, class Work>
void reduce_functor_axes_on_device(const std::string& label, Launcher<Exec>& launcher, const AxisPlan& plan,
                                   const Work& work) {
  if (suits_short_functor_axes(launcher.machine, plan)) return run_short_axes(label, launcher, plan, 0, work);
  GridKernel<Exec, Work> kernel{functor_grid(fitted_for<typename Work::State>(launcher.machine), plan), work};
  run_grid(label, launcher, kernel);
}

}  // namespace stiva::detail::reduction
