// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstdint>

#include <stiva/detail/reduce/convert.hpp>
#include <stiva/detail/reduce/host.hpp>
#include <stiva/detail/reduce/host_tiles.hpp>

// Reductions along axes on a CPU.

namespace stiva::detail::reduction {

/// The Work (host_tiles.hpp) of reducing a View.
template <class Op, class Converter>
struct HostAxes : Op {
  using State = typename Op::State;
  using Method = HostSchedule::Method;
  /// Outputs in step; their states stay in the first-level cache.
  static constexpr std::int64_t max_width = 16384 / sizeof(State);

  const Source<Op>& source;
  const AxisPlan& plan;
  const HostSchedule& schedule;
  typename Converter::Output* out;
  Converter convert;

  auto output_of(const State& state) const { return convert(Op::finish(state)); }
  void finish(std::int64_t output, const State& state) const {
    out[plan.kept.locate(output).y] = output_of(state);
  }

  /// From one output's input to the next one's.
  Offsets across() const { return {plan.kept.stride[0].x, Op::has_second_view ? plan.second[0] : 0}; }

  void reduce(const HostTile<State>& tile) const {
    const TrapsOff<Op> traps_off;
    std::int64_t output = tile.first_output;
    for_each_run(plan.kept, output, tile.end_output, [&](Offsets at, std::int64_t length) {
      const Offsets origin{at.x, Op::has_second_view ? plan.origin_of(output).y : 0};
      if (schedule.method == Method::Direct) {
        reduce_directly(origin, out + at.y, length);
      } else {
        for (std::int64_t done = 0; done < length; done += max_width)
          reduce_in_step(tile, output + done, origin.plus(done, across()),
                         out + at.y + done * plan.kept.stride[0].y, std::min(max_width, length - done));
      }
      output += length;
    });
  }

  void reduce_directly(Offsets origin, typename Converter::Output* to, std::int64_t count) const {
    const Offsets stride = schedule.walk.plan.stride[0];
    const std::int64_t length = schedule.walk.plan.size;
    const Source<Op> from = source;
    const auto for_each_output = [&, next = across(), pitch = plan.kept.stride[0].y](auto run_at) {
      for (std::int64_t i = 0; i < count; ++i) {
        State state = Op::start();
        Op::add(state, run_at(origin.plus(i, next)));
        to[i * pitch] = output_of(state);
      }
    };
    if (length == 2) {
      for_each_output([=](Offsets first) { return Batch<Op, 2>::load(from, first, stride); });
    } else if (length == 3) {
      for_each_output([=](Offsets first) { return Batch<Op, 3>::load(from, first, stride); });
    } else {
      for_each_output([=](Offsets first) {
        prefetch_beyond<16>(from.x + first.x);
        return MemoryRun<Op, false>{from, first, stride, length};
      });
    }
  }

  void reduce_in_step(const HostTile<State>& tile, std::int64_t output, Offsets origin,
                      typename Converter::Output* to, std::int64_t width) const {
    const HostWalk& walk = schedule.walk;
    const std::int64_t begin = tile.first_item, end = tile.end_item;
    State states[max_width];
    std::fill_n(states, width, Op::start());
    if (schedule.method == Method::Columns) {
      const Offsets pitch = walk.plan.stride[0];
      for_each_run(walk.plan, begin, end, [&](Offsets first, std::int64_t rows) {
        const auto add = [&]<int Rows>(std::int64_t row) {
          const Offsets at = origin.plus(1, first).plus(row, pitch);
          add_rows<Rows>(states, source.x + at.x, pitch, width, source.y, at.y, across().y);
        };
        std::int64_t row = 0;
        for (; row + 4 <= rows; row += 4) add.template operator()<4>(row);
        for (; row < rows; ++row) add.template operator()<1>(row);
      });
    } else if (schedule.method == Method::Packed) {
      add_packed_rows(states, source.x + origin.x + begin * width, (end - begin) * width, width);
    } else {
      for (std::int64_t from = begin; from < end; from += schedule.step) {
        for (std::int64_t i = 0; i < width; ++i)
          add_range(states[i], source, walk, origin.plus(i, across()), from,
                    std::min(from + schedule.step, end));
      }
    }
    if (tile.partials != nullptr) {
      std::copy_n(states, width, tile.partials + output);
    } else {
      const std::int64_t next = plan.kept.stride[0].y;
      for (std::int64_t i = 0; i < width; ++i) to[i * next] = output_of(states[i]);
    }
  }

  /// Only for a plan whose every y is 0.
  void add_packed_rows(State* states, const typename Op::Element* x, std::int64_t count,
                       std::int64_t width) const {
    const std::int64_t wide = 8 * width;
    std::fill(states + width, states + wide, Op::start());
    std::int64_t done = 0;
    for (; done + 4 * wide <= count; done += 4 * wide)
      add_rows<4>(states, x + done, {wide, 0}, wide, source.y, 0, 0);
    for (; done < count; done += wide)
      add_rows<1>(states, x + done, {wide, 0}, std::min(wide, count - done), source.y, 0, 0);
    for (std::int64_t i = width; i < wide; ++i) Op::join(states[i % width], states[i]);
  }

  template <int Rows>
  static void add_rows(State* __restrict states, const typename Op::Element* __restrict x, Offsets pitch,
                       std::int64_t width, const typename Op::Element* __restrict y, std::int64_t first_y,
                       std::int64_t y_across) {
    const auto add_column = [&](std::int64_t i) {
      Op::add(states[i], Batch<Op, Rows>::load({x, y}, {i, first_y + i * y_across}, pitch));
    };
    // At -O2 GCC vectorises only a loop whose length it knows.
    constexpr int lanes = 8;
    std::int64_t i = 0;
    for (; i + lanes <= width; i += lanes) {
      for (int row = 0; row < Rows; ++row) prefetch_beyond<lanes>(x + row * pitch.x + i);
      STIVA_DETAIL_LANE_LOOP
      for (int lane = 0; lane < lanes; ++lane) add_column(i + lane);
    }
    for (; i < width; ++i) add_column(i);
  }
};

template <class Op, class Exec, class Converter>
void reduce_axes_on_host(const char* label, const Exec& exec, const Source<Op>& source, const AxisPlan& plan,
                         typename Converter::Output* out, const Converter& convert) {
  const HostSchedule schedule = host_schedule(plan, sizeof(*source.x));
  run_axes_on_host(label, exec, schedule, plan.kept.size,
                   HostAxes<Op, Converter>{{}, source, plan, schedule, out, convert});
}

}  // namespace stiva::detail::reduction
