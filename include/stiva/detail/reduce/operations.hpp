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

/// The modulus of the lowest 64-bit integer does not fit, and must not come out as the least.
struct SaturatedModulus {
  template <class T, class Y>
  KOKKOS_FORCEINLINE_FUNCTION Magnitude<T> operator()(const T& x, const Y&) const {
    if constexpr (std::is_integral_v<T> && std::is_signed_v<T> && sizeof(T) == 8)
      return x == Limits<T>::lowest ? Magnitude<T>{Limits<T>::highest} : magnitude(x);
    else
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
  static constexpr bool finds_position = false;
  static constexpr bool needs_order = false;   ///< so it has no meaning for complex numbers
  static constexpr bool may_overflow = false;  ///< in a quick pass, which it then repeats
};

/// An operation that is a single Fold.
template <class T, class Monoid, class TermType, class ResultType = typename Monoid::Value>
struct Folding : Operation<T> {
  using State = typename Monoid::Value;
  using Result = ResultType;
  using Term = TermType;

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
struct NormInf : Folding<T, GreatestMagnitude<Magnitude<T>>, SaturatedModulus> {};

template <class T>
struct CountNonzero : Folding<T, Plus<std::int64_t>, IsZero<std::int64_t, false>> {};

template <class T, End Which>
struct MinOrMax : Folding<T, Extreme<Comparable<T>, Which>, As<Comparable<T>>, T> {
  static constexpr bool needs_order = true;
  static constexpr End side = Which;
};
template <class T>
using Min = MinOrMax<T, End::Low>;
template <class T>
using Max = MinOrMax<T, End::High>;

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
  static constexpr bool may_overflow = true;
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

/// y is an element's index with all dimensions flattened, which is least at the start of a run.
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
  static constexpr bool finds_position = true;
  static constexpr End side = Which;
  static constexpr std::int64_t nowhere = Limits<std::int64_t>::highest;

  struct Matches {
    Value wanted;
    KOKKOS_FORCEINLINE_FUNCTION Flag<T> operator()(const T& x) const {
      const auto value = static_cast<Value>(x);
      return static_cast<Flag<T>>(value == wanted) | static_cast<Flag<T>>(is_nan(value));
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
    join(state, {best.value, run.least_y_where(Matches{best.value})});
  }
  KOKKOS_FORCEINLINE_FUNCTION static Result finish(const State& state) {
    return {static_cast<T>(state.value), state.index == nowhere ? -1 : state.index};
  }
};
template <class T>
using ArgMin = Position<T, End::Low>;
template <class T>
using ArgMax = Position<T, End::High>;

}  // namespace stiva::detail::reduction
