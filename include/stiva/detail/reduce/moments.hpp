// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/reduce/operations.hpp>

namespace stiva::detail::reduction {

/// The operation of stiva::statistics. Moments are taken about a centre that follows the mean, so that a
/// large mean cancels nothing. Once their squares come near overflow, they are taken of x * shrink.
template <class T>
struct Moments : Operation<T> {
  using Real = Precise<T>;
  using Value = Comparable<T>;
  using Result = Statistics<T>;
  struct State {
    std::int64_t count;
    Real centre, first, second;  ///< the last two are sums of x - centre and of its square
    SumType<T> sum;
    Value min, max;  ///< max alone keeps a NaN
    bool is_shrunk;
  };
  static constexpr bool needs_order = true;
  static constexpr bool may_overflow = std::is_same_v<T, Real>;
  static constexpr Real max_deviation = power_of_two<Real>(std::numeric_limits<Real>::max_exponent / 16 * 7);
  static constexpr Real grow = power_of_two<Real>(std::numeric_limits<Real>::max_exponent / 32 * 19);
  static constexpr Real shrink = 1 / grow;

  template <int Power, bool Shrunk>
  struct Deviation {
    Real centre;
    KOKKOS_FORCEINLINE_FUNCTION Real operator()(const T& x, std::int64_t) const {
      STIVA_DETAIL_KEEP_ORDER
      const auto real = static_cast<Real>(static_cast<Value>(x));
      const Real deviation = (Shrunk ? real * shrink : real) - centre;
      return Power == 1 ? deviation : deviation * deviation;
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION static Real mean_of(const State& state) {
    return state.centre + state.first / static_cast<Real>(state.count);
  }
  KOKKOS_FORCEINLINE_FUNCTION static void move_centre(State& state, Real centre) {
    STIVA_DETAIL_KEEP_ORDER
    const Real shift = state.centre - centre;
    const Real first = state.first + static_cast<Real>(state.count) * shift;
    state.second += shift * (state.first + first);
    state.first = first;
    state.centre = centre;
  }
  KOKKOS_FORCEINLINE_FUNCTION static void make_shrunk(State& state) {
    STIVA_DETAIL_KEEP_ORDER
    if (state.is_shrunk) return;
    state.centre *= shrink;
    state.first *= shrink;
    state.second = state.second * shrink * shrink;
    state.is_shrunk = true;
  }
  /// The two have one centre and one scale.
  KOKKOS_FORCEINLINE_FUNCTION static void merge(State& state, const State& other) {
    state.count += other.count;
    state.first += other.first;
    state.second += other.second;
    state.sum = Plus<SumType<T>>::combine(state.sum, other.sum);
    state.min = LeastIgnoringNan<Value>::combine(state.min, other.min);
    state.max = Extreme<Value, End::High>::combine(state.max, other.max);
  }

  KOKKOS_FORCEINLINE_FUNCTION static State start() {
    return {0, 0, 0, 0, 0, Limits<Value>::highest, Limits<Value>::lowest, false};
  }
  KOKKOS_INLINE_FUNCTION static void join(State& state, State other) {
    if (other.count == 0) return;
    if (state.count == 0) {
      state = other;
      return;
    }
    if (may_overflow && (state.is_shrunk || other.is_shrunk ||
                         Kokkos::fabs(other.centre / 2 - state.centre / 2) > max_deviation)) {
      make_shrunk(state);
      make_shrunk(other);
    }
    // Only a centre near the joint mean will do, and a float finds one without a slow division.
    const float share = static_cast<float>(other.count) / static_cast<float>(state.count + other.count);
    const Real centre = state.centre + (other.centre - state.centre) * share;
    move_centre(state, centre);
    move_centre(other, centre);
    merge(state, other);
  }
  template <class Run>
  KOKKOS_FORCEINLINE_FUNCTION static void add(State& state, const Run& run) {
    const std::int64_t before = state.count;
    if (before == 0) state.centre = static_cast<Real>(static_cast<Value>(run.first_x()));
    Fold<Plus<Real>, Deviation<1, false>> first{{state.centre}};
    Fold<Plus<Real>, Deviation<2, false>> second{{state.centre}};
    Fold<Plus<SumType<T>>, As<SumType<T>>> total;
    Fold<LeastIgnoringNan<Value>, As<Value>> least;
    Fold<Extreme<Value, End::High>, As<Value>> greatest;
    run.fold(first, second, total, least, greatest);
    if constexpr (may_overflow) {
      if (state.is_shrunk || second.value > max_deviation * max_deviation) {
        make_shrunk(state);
        Fold<Plus<Real>, Deviation<1, true>> shrunk_first{{state.centre}};
        Fold<Plus<Real>, Deviation<2, true>> shrunk_second{{state.centre}};
        run.fold(shrunk_first, shrunk_second);
        first.value = shrunk_first.value;
        second.value = shrunk_second.value;
      }
    }
    merge(state,
          {run.length(), 0, first.value, second.value, total.value, least.value, greatest.value, false});
    const bool passed_a_power_of_two = (before ^ state.count) > before;
    if (passed_a_power_of_two) move_centre(state, mean_of(state));
  }
  KOKKOS_INLINE_FUNCTION static Result finish(const State& state) {
    STIVA_DETAIL_KEEP_ORDER
    Result result{state.count,
                  state.sum,
                  Limits<Real>::not_a_number,
                  Limits<Real>::not_a_number,
                  static_cast<T>(is_nan(state.max) ? state.max : state.min),
                  static_cast<T>(state.max)};
    // Dividing by a count of 0 would trap, where traps are on.
    if (state.count == 0) return result;
    const auto count = static_cast<Real>(state.count);
    const Real scale = state.is_shrunk ? Real{grow} : 1;
    // An infinity among the elements makes the deviations NaN; the sum is still right.
    result.mean =
        Kokkos::isfinite(state.first) ? mean_of(state) * scale : static_cast<Real>(state.sum) / count;
    const Real variance = (state.second - state.first / count * state.first) / count;
    result.variance = variance < 0 ? 0 : variance * scale * scale;
    return result;
  }
};

}  // namespace stiva::detail::reduction
