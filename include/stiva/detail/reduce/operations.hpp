// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/compiler.hpp>
#include <stiva/detail/reduce/numbers.hpp>
#include <stiva/reduce_results.hpp>

// An operation has an Element, a State and a Result, and says how to start(), add(state, run), join(state,
// other) and finish(state). A run (runs.hpp) is a few elements in registers, or a few thousand in cache. It
// is cheap to pass over again, so an operation can take a quick pass first, and a careful one when it must.

namespace stiva::detail::reduction {

/// One pass over a run: `term(x, y)` of each element, combined. y is the element of the second View if
/// the operation has one, and otherwise the element's offset in the plan's second Shape.
template <class MonoidType, class Term>
struct Fold {
  using Monoid = MonoidType;
  Term term{};
  typename Monoid::Value value = Monoid::identity();
};

template <class To>
struct As {
  template <class T, class Y>
  KOKKOS_FORCEINLINE_FUNCTION To operator()(const T& x, const Y&) const {
    return static_cast<To>(x);
  }
};

struct Modulus {
  template <class T, class Y>
  KOKKOS_FORCEINLINE_FUNCTION Magnitude<T> operator()(const T& x, const Y&) const {
    return magnitude(x);
  }
};

template <class To, bool Zero>
struct IsZero {
  template <class T, class Y>
  KOKKOS_FORCEINLINE_FUNCTION To operator()(const T& x, const Y&) const {
    return (static_cast<Comparable<T>>(x) == Comparable<T>(0)) == Zero ? 1 : 0;
  }
};

struct ConjugateProduct {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION SumType<T> operator()(const T& x, const T& y) const {
    if constexpr (is_complex<T>) {
      return Kokkos::conj(x) * y;
    } else {
      return Times<SumType<T>>::combine(static_cast<SumType<T>>(x), static_cast<SumType<T>>(y));
    }
  }
};

template <class Real>
struct ScaledSquare {
  Real scale = 1;
  template <class T, class Y>
  KOKKOS_FORCEINLINE_FUNCTION Real operator()(const T& x, const Y& y) const {
    if constexpr (is_complex<T>) {
      return (*this)(x.real(), y) + (*this)(x.imag(), y);
    } else {
      STIVA_DETAIL_KEEP_ORDER
      const Real scaled = static_cast<Real>(static_cast<Comparable<T>>(x)) * scale;
      return scaled * scaled;
    }
  }
};

template <class T>
struct Operation {
  using Element = T;
  static constexpr bool has_second_view = false;
  static constexpr bool needs_order = false;  ///< so it has no meaning for complex numbers
};

/// An operation that is a single Fold.
template <class T, class Monoid, class Term, class ResultType = typename Monoid::Value>
struct Folding : Operation<T> {
  using State = typename Monoid::Value;
  using Result = ResultType;

  KOKKOS_FORCEINLINE_FUNCTION static State start() { return Monoid::identity(); }
  KOKKOS_FORCEINLINE_FUNCTION static void join(State& state, const State& other) {
    state = Monoid::combine(state, other);
  }
  template <class Run>
  KOKKOS_FORCEINLINE_FUNCTION static void add(State& state, const Run& run) {
    Fold<Monoid, Term> pass;
    run.fold(pass);
    join(state, pass.value);
  }
  KOKKOS_FORCEINLINE_FUNCTION static Result finish(const State& state) { return static_cast<Result>(state); }
};

template <class T>
struct Sum : Folding<T, Plus<SumType<T>>, As<SumType<T>>> {};

template <class T>
struct Product : Folding<T, Times<SumType<T>>, As<SumType<T>>> {};

template <class T>
struct Dot : Folding<T, Plus<SumType<T>>, ConjugateProduct> {
  static constexpr bool has_second_view = true;
};

template <class T>
struct Norm1 : Folding<T, Plus<Magnitude<T>>, Modulus> {};

template <class T>
struct NormInf : Folding<T, GreatestMagnitude<Magnitude<T>>, Modulus> {};

template <class T>
struct CountNonzero : Folding<T, Plus<std::int64_t>, IsZero<std::int64_t, false>> {};

template <class T, End Which>
struct Furthest : Folding<T, Extreme<Comparable<T>, Which>, As<Comparable<T>>, T> {
  static constexpr bool needs_order = true;
};
template <class T>
using Min = Furthest<T, End::Low>;
template <class T>
using Max = Furthest<T, End::High>;

/// As wide as an element, so that a vector of comparisons needs no repacking.
template <class T>
using Flag = std::conditional_t<sizeof(T) == 1, std::uint8_t,
                                std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>>;

template <class T>
struct Any : Folding<T, BitOr<Flag<T>>, IsZero<Flag<T>, false>, bool> {};

template <class T>
struct All : Folding<T, BitOr<Flag<T>>, IsZero<Flag<T>, true>, bool> {
  KOKKOS_FORCEINLINE_FUNCTION static bool finish(Flag<T> saw_zero) { return saw_zero == 0; }
};

/// For elements whose squares a double holds with room to spare.
template <class T>
struct WidenedNorm2 : Folding<T, Plus<double>, ScaledSquare<double>,
                              std::conditional_t<std::is_integral_v<T>, double, float>> {
  KOKKOS_FORCEINLINE_FUNCTION static auto finish(double squares) {
    return static_cast<typename WidenedNorm2::Result>(Kokkos::sqrt(squares));
  }
};

template <class Real>
constexpr Real power_of_two(int exponent) {
  Real power = 1;
  for (int i = 0; i < exponent; ++i) power *= 2;
  return power;
}

/// A run whose squares add up to too much or too little is passed over again, scaled by a power of two.
template <class T>
struct RescaledNorm2 : Operation<T> {
  using Result = Magnitude<T>;
  struct State {
    Result tiny, usual, huge;  ///< sums of squares of: x * scale, x, x / scale
  };
  static constexpr Result limit = power_of_two<Result>(std::numeric_limits<Result>::max_exponent / 8 * 7);
  static constexpr Result scale = power_of_two<Result>(std::numeric_limits<Result>::max_exponent / 32 * 19);

  KOKKOS_FORCEINLINE_FUNCTION static State start() { return {0, 0, 0}; }
  KOKKOS_FORCEINLINE_FUNCTION static void join(State& state, const State& other) {
    state = {state.tiny + other.tiny, state.usual + other.usual, state.huge + other.huge};
  }
  template <class Run>
  KOKKOS_FORCEINLINE_FUNCTION static void add(State& state, const Run& run) {
    Fold<Plus<Result>, ScaledSquare<Result>> plain;
    run.fold(plain);
    const bool is_tiny = plain.value < 1 / limit;
    if (!is_tiny && plain.value <= limit) {
      state.usual += plain.value;
      return;
    }
    Fold<Plus<Result>, ScaledSquare<Result>> scaled{{is_tiny ? scale : 1 / scale}};
    run.fold(scaled);
    state.tiny += is_tiny ? scaled.value : 0;
    state.huge += is_tiny ? 0 : scaled.value;
  }
  KOKKOS_FORCEINLINE_FUNCTION static Result finish(const State& state) {
    STIVA_DETAIL_KEEP_ORDER
    constexpr Result shrink = 1 / scale;
    const bool is_huge = state.huge != 0;
    const bool is_tiny = !is_huge && state.usual == 0;
    const Result larger = is_huge ? state.huge : is_tiny ? state.tiny : state.usual;
    const Result smaller = is_huge ? state.usual : is_tiny ? 0 : state.tiny;
    return Kokkos::sqrt(larger + smaller * shrink * shrink) * (is_huge ? scale : is_tiny ? shrink : 1);
  }
};

template <class T>
using Norm2 = std::conditional_t<std::is_same_v<Magnitude<T>, Precise<T>>, RescaledNorm2<T>, WidenedNorm2<T>>;

/// y is an element's index with all dimensions flattened, which never falls along a run.
template <class T, End Which>
struct Position : Operation<T> {
  using Value = Comparable<T>;
  using Order = Extreme<Value, Which>;
  using Result = Extremum<T>;
  struct State {
    Value value;
    std::int64_t index;
  };
  static constexpr bool needs_order = true;
  static constexpr std::int64_t nowhere = Limits<std::int64_t>::highest;

  struct IndexOf {
    Value wanted;
    KOKKOS_FORCEINLINE_FUNCTION std::int64_t operator()(const T& x, std::int64_t index) const {
      const auto value = static_cast<Value>(x);
      const std::int64_t if_equal = value == wanted ? index : nowhere;
      return is_nan(value) ? index : if_equal;
    }
  };

  KOKKOS_FORCEINLINE_FUNCTION static bool beats(const State& a, const State& b) {
    if (is_nan(b.value)) return is_nan(a.value) && a.index < b.index;
    return is_nan(a.value) || Order::is_beyond(a.value, b.value) || (a.value == b.value && a.index < b.index);
  }

  KOKKOS_FORCEINLINE_FUNCTION static State start() { return {Order::identity(), nowhere}; }
  KOKKOS_FORCEINLINE_FUNCTION static void join(State& state, const State& other) {
    if (beats(other, state)) state = other;
  }
  template <class Run>
  KOKKOS_FORCEINLINE_FUNCTION static void add(State& state, const Run& run) {
    Fold<Order, As<Value>> best;
    run.fold(best);
    if (!beats({best.value, run.first_y()}, state)) return;
    Fold<Extreme<std::int64_t, End::Low>, IndexOf> where{{best.value}};
    run.fold(where);
    join(state, {best.value, where.value});
  }
  KOKKOS_FORCEINLINE_FUNCTION static Result finish(const State& state) {
    return {static_cast<T>(state.value), state.index == nowhere ? -1 : state.index};
  }
};
template <class T>
using ArgMin = Position<T, End::Low>;
template <class T>
using ArgMax = Position<T, End::High>;

/// Moments are taken about a centre that follows the mean, so that a large mean cancels nothing.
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
  };
  static constexpr bool needs_order = true;

  template <int Power>
  struct Deviation {
    Real centre;
    KOKKOS_FORCEINLINE_FUNCTION Real operator()(const T& x, std::int64_t) const {
      STIVA_DETAIL_KEEP_ORDER
      const Real deviation = static_cast<Real>(static_cast<Value>(x)) - centre;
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
  /// The two have one centre.
  KOKKOS_FORCEINLINE_FUNCTION static void merge(State& state, const State& other) {
    state.count += other.count;
    state.first += other.first;
    state.second += other.second;
    state.sum = Plus<SumType<T>>::combine(state.sum, other.sum);
    state.min = LeastIgnoringNan<Value>::combine(state.min, other.min);
    state.max = Extreme<Value, End::High>::combine(state.max, other.max);
  }

  KOKKOS_FORCEINLINE_FUNCTION static State start() {
    return {0, 0, 0, 0, 0, Limits<Value>::highest, Limits<Value>::lowest};
  }
  KOKKOS_INLINE_FUNCTION static void join(State& state, State other) {
    if (other.count == 0) return;
    if (state.count == 0) state.centre = other.centre;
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
    Fold<Plus<Real>, Deviation<1>> first{{state.centre}};
    Fold<Plus<Real>, Deviation<2>> second{{state.centre}};
    Fold<Plus<SumType<T>>, As<SumType<T>>> total;
    Fold<LeastIgnoringNan<Value>, As<Value>> least;
    Fold<Extreme<Value, End::High>, As<Value>> greatest;
    run.fold(first, second, total, least, greatest);
    merge(state, {run.length(), 0, first.value, second.value, total.value, least.value, greatest.value});
    const bool passed_a_power_of_two = (before ^ state.count) > before;
    if (passed_a_power_of_two) move_centre(state, mean_of(state));
  }
  KOKKOS_INLINE_FUNCTION static Result finish(const State& state) {
    STIVA_DETAIL_KEEP_ORDER
    const auto count = static_cast<Real>(state.count);
    // An infinity among the elements makes the deviations NaN; the sum is still right.
    const Real mean = Kokkos::isfinite(state.first) ? mean_of(state) : static_cast<Real>(state.sum) / count;
    const Real variance = (state.second - state.first / count * state.first) / count;
    return {state.count,
            state.sum,
            mean,
            variance < 0 ? 0 : variance,
            static_cast<T>(is_nan(state.max) ? state.max : state.min),
            static_cast<T>(state.max)};
  }
};

}  // namespace stiva::detail::reduction
