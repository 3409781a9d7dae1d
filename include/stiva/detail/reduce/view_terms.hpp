// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include <stiva/detail/layout/sequence.hpp>
#include <stiva/detail/reduce/convert.hpp>
#include <stiva/detail/reduce/host.hpp>

namespace stiva::detail::reduction {

/// The Terms (segments.hpp) of a View.
template <class Op, class Converter>
struct ViewTerms : Op {
  using State = typename Op::State;
  using Element = typename Op::Element;
  using Output = typename Converter::Output;

  Sequence<Element> values;
  Converter convert = {};

  KOKKOS_FORCEINLINE_FUNCTION Element load(std::int64_t /*segment*/, std::int64_t index) const {
    return values[index];
  }
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void add_loaded(State& state, const Element* elements,
                                              std::int64_t index) const {
    Op::add(state, Batch<Op, N>::load({elements}, {0, index}, {1, 1}));
  }
  State reduce(std::int64_t /*segment*/, std::int64_t first, std::int64_t stop) const {
    // Below this, setting up vector lanes costs more than they save.
    constexpr std::int64_t min_run = 32;
    if (stop - first >= min_run) return reduce_run(first, stop);
    State state = Op::start();
    for (; first < stop; ++first) add_loaded<1>(state, &values[first], first);
    return state;
  }
  KOKKOS_FORCEINLINE_FUNCTION Output output_of(const State& state, bool has_values,
                                               const Faults& faults) const {
    return convert.one(Op::finish(state), has_values, faults);
  }

 private:
  [[gnu::noinline]] State reduce_run(std::int64_t first, std::int64_t stop) const {
    constexpr std::int64_t block = 2048;
    State state = Op::start();
    for (; first < stop; first += block)
      add_strided<Op>(state, {values.data}, {first * values.stride, first}, {values.stride, 1},
                      std::min(block, stop - first));
    return state;
  }
};

}  // namespace stiva::detail::reduction
