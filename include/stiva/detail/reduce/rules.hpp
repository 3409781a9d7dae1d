// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <type_traits>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/functor.hpp>
#include <stiva/detail/launch/results.hpp>
#include <stiva/detail/reduce/keeping_nan.hpp>

// Which init, join and final Kokkos::parallel_reduce takes for a functor and its results.

namespace stiva::detail::reduction {

/// In messages, and as the label of a fence.
inline constexpr const char* parallel_reduce_name = "stiva::parallel_reduce";

template <class R>
inline constexpr bool is_plain_reducer = false;
template <template <class...> class Kind, class... Rest>
inline constexpr bool is_plain_reducer<Kind<Rest...>> =
    is_one_of<Kind, Kokkos::Sum, Kokkos::Min, Kokkos::Max, KeepingNan>;

/// Among several results, a variable or a View stands for a Kokkos::Sum.
template <class V>
struct ImpliedSum {
  template <class R>
  explicit ImpliedSum(const R& /*result*/) {}
  KOKKOS_FORCEINLINE_FUNCTION void init(V& value) const { value = Kokkos::reduction_identity<V>::sum(); }
  KOKKOS_FORCEINLINE_FUNCTION void join(V& value, const V& other) const { value += other; }
};

template <class R>
using ReducerFor = std::conditional_t<Kokkos::is_reducer<R>::value, R, ImpliedSum<ValueOf<R>>>;

/// The functor's value_type is a T[], of length value_count.
template <class Functor>
concept ReducesArray = std::is_unbounded_array_v<typename Functor::value_type>;

/// A functor and its results, as one Value with init, join, final and add.
template <class Tag, class Functor, class... Results>
struct Rules;

/// One result. A reducer's members apply, and the functor's do not; with a variable or a View the functor's
/// apply.
template <class Tag, class Functor, class R>
struct Rules<Tag, Functor, R> {
  static constexpr bool has_reducer = Kokkos::is_reducer<R>::value;
  using Value = std::conditional_t<ReducesArray<Functor>, ValueOf<R>[], ValueOf<R>>;
  using Owner = std::conditional_t<has_reducer, R, Functor>;
  using OwnerTag = std::conditional_t<has_reducer, void, Tag>;
  using Own = Members<Owner, OwnerTag, Value>;
  /// Whether the order of the indices is known not to matter to a plain number, rounding aside.
  static constexpr bool commutes = has_reducer
                                       ? is_plain_reducer<R>
                                       : !HasJoin<Owner, OwnerTag, Value> && !HasInit<Owner, OwnerTag, Value>;
  static constexpr bool has_final = HasFinal<Owner, OwnerTag, Value>;
  static constexpr bool is_portable = has_portable_members<Owner, OwnerTag, Value>;
  /// Kokkos 5.2 ignores such an init, and starts from Value().
  static constexpr bool has_tagged_init = !std::is_void_v<OwnerTag> && HasInit<Owner, OwnerTag, Value>;

  Functor functor;
  ReducerFor<R> reducer;

  Rules(const Functor& user_functor, const R& result) : functor(user_functor), reducer(result) {}

  KOKKOS_FORCEINLINE_FUNCTION const Owner& owner() const {
    if constexpr (has_reducer)
      return reducer;
    else
      return functor;
  }
  KOKKOS_FORCEINLINE_FUNCTION void init(Ref<Value> fresh) const { Own::init(owner(), fresh); }
  KOKKOS_FORCEINLINE_FUNCTION void join(Ref<Value> value, Ref<const Value> other) const {
    Own::join(owner(), value, other);
  }
  KOKKOS_FORCEINLINE_FUNCTION void final(Ref<Value> value) const { Own::final(owner(), value); }
  template <class... Index>
  KOKKOS_FORCEINLINE_FUNCTION void add(Ref<Value> value, const Index&... index) const {
    call_with_tag<Tag>(functor, index..., value);
  }
};

template <class Indices, class Tag, class Functor, class... Results>
struct CombinedRules;

/// Several results: each reducer's init and join apply, and no final does.
template <int... I, class Tag, class Functor, class... Results>
struct CombinedRules<std::integer_sequence<int, I...>, Tag, Functor, Results...> {
  using Value = Slots<ValueOf<Results>...>;
  static constexpr bool commutes = false;
  static constexpr bool has_final = false;
  static constexpr bool is_portable = true;
  static constexpr bool has_tagged_init = false;

  Functor functor;
  Slots<ReducerFor<Results>...> reducers;

  explicit CombinedRules(const Functor& user_functor, const Results&... results)
      : functor(user_functor), reducers{{ReducerFor<Results>(results)}...} {}

  KOKKOS_FORCEINLINE_FUNCTION void init(Value& fresh) const { (pick<I>(reducers).init(pick<I>(fresh)), ...); }
  KOKKOS_FORCEINLINE_FUNCTION void join(Value& value, const Value& other) const {
    (pick<I>(reducers).join(pick<I>(value), pick<I>(other)), ...);
  }
  KOKKOS_FORCEINLINE_FUNCTION void final(Value& /*value*/) const {}
  template <class... Index>
  KOKKOS_FORCEINLINE_FUNCTION void add(Value& value, const Index&... index) const {
    call_with_tag<Tag>(functor, index..., pick<I>(value)...);
  }
};

template <class Tag, class Functor, class... Results>
struct Rules : CombinedRules<std::make_integer_sequence<int, sizeof...(Results)>, Tag, Functor, Results...> {
  using Rules::CombinedRules::CombinedRules;
};

template <class Rules>
KOKKOS_FORCEINLINE_FUNCTION typename Rules::Value start_value(const Rules& rules) {
  auto value = typename Rules::Value();
  rules.init(value);
  return value;
}

}  // namespace stiva::detail::reduction
