// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include <stiva/detail/reduce/convert.hpp>
#include <stiva/detail/reduce/reader.hpp>
#include <stiva/detail/reduce/short_axes_kernel.hpp>

namespace stiva::detail::reduction {

/// The Work (short_axes_kernel.hpp) of reducing a View along short axes.
template <class Op, class Converter>
struct ShortAxes : Op {
  using State = typename Op::State;
  static constexpr int width = outputs_per_thread<State>;
  static constexpr int pack_width = Reader<Op>::pack_width;
  static constexpr bool has_packs =
      (pack_width == 2 || pack_width == 4) && sizeof(State) <= 8 && !Op::has_second_view;

  Source<Op> source;
  typename Converter::Output* out;
  Converter convert;
  AxisPlan plan;
  bool is_aligned = rows_are_aligned();

  /// Contiguous rows are loaded in pairs of packs, if they divide into those. Otherwise 0.
  KOKKOS_FUNCTION int used_pack_width() const {
    const Plan& row = plan.reduced;
    return has_packs && row.rank == 1 && row.stride[0].x == 1 && row.size % (2 * pack_width) == 0 ? pack_width
                                                                                                  : 0;
  }

  /// Whether every row starts on a pack. That changes how packs are loaded, never what they hold.
  bool rows_are_aligned() const {
    std::int64_t strides = 0;
    for (int d = 0; d < plan.kept.rank; ++d) strides |= plan.kept.stride[d].x;
    return strides % pack_width == 0 &&
           reinterpret_cast<std::uintptr_t>(source.x) % sizeof(typename Reader<Op>::Pack) == 0;
  }

  /// It reads the repeated outputs too, which keeps branches out of the loops.
  KOKKOS_FORCEINLINE_FUNCTION void accumulate_each(State* states, std::int64_t* outputs, int /*count*/,
                                                   int lane, int lanes) const {
    Offsets origins[width];
    const Plan& kept = plan.kept;
    const auto step = [&](int d) {
      return Offsets{kept.stride[d].x, Op::has_second_view ? plan.second[d] : 0};
    };
    for (int d = 0; d < kept.rank - 1; ++d) {
      for (int k = 0; k < width; ++k) origins[k] = origins[k].plus(kept.extent[d].split(outputs[k]), step(d));
    }
    for (int k = 0; k < width; ++k) origins[k] = origins[k].plus(outputs[k], step(kept.rank - 1));

    if (used_pack_width() == 0)
      add_elements(states, origins, lane, lanes);
    else if (is_aligned)
      add_packs<true>(states, origins, lane, lanes);
    else
      add_packs<false>(states, origins, lane, lanes);
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(std::int64_t output, const State& state) const {
    out[plan.kept.locate(output).y] = convert(Op::finish(state));
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_elements(State* states, const Offsets* origins, int lane,
                                                int lanes) const {
    const auto length = static_cast<int>(plan.reduced.size);
    for (int n = lane; n < length;) {
      const Offsets at = plan.reduced.locate(n);
      const auto has = [&](int depth) { return plan.reduced.rank == 1 && n + (depth - 1) * lanes < length; };
      n += lanes * (has(4)   ? add<4>(states, at, origins, lanes)
                    : has(3) ? add<3>(states, at, origins, lanes)
                    : has(2) ? add<2>(states, at, origins, lanes)
                             : add<1>(states, at, origins, lanes));
    }
  }

  /// Adds this lane's next Depth elements of each output, and returns Depth.
  template <int Depth>
  KOKKOS_FORCEINLINE_FUNCTION int add(State* states, const Offsets& at, const Offsets* origins,
                                      int lanes) const {
    const Source<Op> row{source.x + at.x, source.y};
    const Offsets step = Offsets{}.plus(lanes, plan.reduced.stride[0]);
    Batch<Op, Depth> loaded[width];
    for (int k = 0; k < width; ++k)
      loaded[k] = Batch<Op, Depth>::load(row, {origins[k].x, origins[k].y + at.y}, step);
    for (int k = 0; k < width; ++k) Op::add(states[k], loaded[k]);
    return Depth;
  }

  /// Adds this lane's packs in both halves of each output's row.
  template <bool Aligned>
  KOKKOS_FORCEINLINE_FUNCTION void add_packs(State* states, const Offsets* origins, int lane,
                                             int lanes) const {
    if constexpr (has_packs) {
      const int half = static_cast<int>(plan.reduced.size) / 2;
      STIVA_DETAIL_NO_UNROLL
      for (int n = lane * pack_width; n < half; n += lanes * pack_width) {
        Batch<Op, 2 * pack_width> loaded[width] = {};
        for (int k = 0; k < width; ++k) {
          const auto* const row = source.x + origins[k].x + n;
          Reader<Op>::template load_pack<Aligned>(row, loaded[k].x);
          Reader<Op>::template load_pack<Aligned>(row + half, loaded[k].x + pack_width);
        }
        for (int k = 0; k < width; ++k) Op::add(states[k], loaded[k]);
      }
    }
  }
};

}  // namespace stiva::detail::reduction
