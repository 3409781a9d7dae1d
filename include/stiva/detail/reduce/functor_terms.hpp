// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/faults.hpp>
#include <stiva/detail/reduce/rules.hpp>

namespace stiva::detail::reduction {

/// The Terms (segments.hpp) of a functor. On a GPU, each index starts from a fresh value.
template <class Rules, class Index>
struct FunctorTerms {
  using State = typename Rules::Value;
  using Element = State;
  using Output = State;
  using Row = std::common_type_t<Index, int>;
  static constexpr bool runs_functor = true;
  static constexpr bool may_overflow = false;

  Rules rules;

  KOKKOS_FORCEINLINE_FUNCTION State start() const { return start_value(rules); }
  KOKKOS_FORCEINLINE_FUNCTION void join(State& state, const State& other) const { rules.join(state, other); }
  KOKKOS_FORCEINLINE_FUNCTION Element load(std::int64_t segment, std::int64_t index) const {
    State state = start();
    rules.add(state, static_cast<Row>(segment), static_cast<Index>(index));
    return state;
  }
  template <int N>
  KOKKOS_FORCEINLINE_FUNCTION void add_loaded(State& state, const Element* elements,
                                              std::int64_t /*index*/) const {
    for (int i = 0; i < N; ++i) join(state, elements[i]);
  }
  KOKKOS_FORCEINLINE_FUNCTION State reduce(std::int64_t segment, std::int64_t begin, std::int64_t end) const {
    State state = start();
    for (auto index = static_cast<Index>(begin); index < static_cast<Index>(end); ++index)
      rules.add(state, static_cast<Row>(segment), index);
    return state;
  }
  KOKKOS_FORCEINLINE_FUNCTION State output_of(State state, bool /*has_values*/,
                                              const Faults& /*faults*/) const {
    rules.final(state);
    return state;
  }
};

}  // namespace stiva::detail::reduction
