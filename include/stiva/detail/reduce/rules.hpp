// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <type_traits>

#include <Kokkos_Core.hpp>

// What Kokkos::parallel_reduce does with a functor and its results: which init, join and final it takes,
// where the result goes, and whether it waits.

namespace stiva::detail::reduction {

/// Kokkos 4 takes a member only if it has exactly these parameters, and passes over any other in silence.
template <class Owner, class Tag, class... Parameters>
struct Signature {
  static void matches(void (Owner::*)(Tag, Parameters...) const);
  static void matches(void (Owner::*)(const Tag&, Parameters...) const);
  static void matches(void (*)(Tag, Parameters...));
  static void matches(void (*)(const Tag&, Parameters...));
};
template <class Owner, class... Parameters>
struct Signature<Owner, void, Parameters...> {
  static void matches(void (Owner::*)(Parameters...) const);
  static void matches(void (*)(Parameters...));
};

template <class Owner, class Tag, class V>
concept HasInit = requires { Signature<Owner, Tag, V&>::matches(&Owner::init); };
template <class Owner, class Tag, class V>
concept HasJoin = requires { Signature<Owner, Tag, V&, const V&>::matches(&Owner::join); };
template <class Owner, class Tag, class V>
concept HasFinal = requires { Signature<Owner, Tag, V&>::matches(&Owner::final); };

/// Kokkos 5 takes any member that it can call. `Tags` is the tag, or nothing.
template <class Owner, class Tag, class V, class... Tags>
inline constexpr bool versions_agree = HasInit<Owner, Tag, V> == requires(const Owner& owner, V& value) {
  owner.init(Tags()..., value);
} && HasJoin<Owner, Tag, V> == requires(const Owner& owner, V& value, const V& other) {
  owner.join(Tags()..., value, other);
} && HasFinal<Owner, Tag, V> == requires(const Owner& owner, V& value) { owner.final(Tags()..., value); };

template <class Owner, class Tag, class V>
inline constexpr bool has_clear_members = versions_agree<Owner, Tag, V, Tag>;
template <class Owner, class V>
inline constexpr bool has_clear_members<Owner, void, V> = versions_agree<Owner, void, V>;

/// The members of a functor or a reducer, or Kokkos' defaults for those that it lacks.
template <class Owner, class Tag, class V>
struct Members {
  KOKKOS_FORCEINLINE_FUNCTION static void init([[maybe_unused]] const Owner& owner,
                                               [[maybe_unused]] V& fresh) {
    if constexpr (HasInit<Owner, Tag, V> && std::is_void_v<Tag>) {
      owner.init(fresh);
    } else if constexpr (HasInit<Owner, Tag, V>) {
      owner.init(Tag(), fresh);
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION static void join([[maybe_unused]] const Owner& owner, V& value,
                                               const V& other) {
    if constexpr (!HasJoin<Owner, Tag, V>) {
      value += other;
    } else if constexpr (std::is_void_v<Tag>) {
      owner.join(value, other);
    } else {
      owner.join(Tag(), value, other);
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION static void final([[maybe_unused]] const Owner& owner,
                                                [[maybe_unused]] V& value) {
    if constexpr (HasFinal<Owner, Tag, V> && std::is_void_v<Tag>) {
      owner.final(value);
    } else if constexpr (HasFinal<Owner, Tag, V>) {
      owner.final(Tag(), value);
    }
  }
};

/// One result argument: a variable, a View or a reducer.
template <class R>
struct Target {
  using Value = R;
  using Space = Kokkos::HostSpace;
  static constexpr bool is_scalar = !std::is_array_v<R> && !std::is_pointer_v<R>;
  static Value* address(R& variable) { return &variable; }
  static bool waits(const R& /*variable*/) { return true; }
};

template <class R>
  requires Kokkos::is_view<R>::value
struct Target<R> {
  using Value = typename R::value_type;
  using Space = typename R::memory_space;
  static constexpr bool is_scalar = R::rank() == 0;
  static Value* address(const R& view) { return view.data(); }
  static bool waits(const R& /*view*/) { return false; }
};

template <class R>
  requires Kokkos::is_reducer<R>::value
struct Target<R> {
  using Value = std::remove_const_t<typename R::value_type>;
  using View = typename R::result_view_type;
  using Space = typename View::memory_space;
  static constexpr bool is_scalar = View::rank() == 0 && std::is_same_v<typename View::value_type, Value>;
  static Value* address(const R& reducer) { return reducer.view().data(); }
  static bool waits([[maybe_unused]] const R& reducer) {
    if constexpr (requires { reducer.references_scalar(); }) {
      return reducer.references_scalar();
    } else {
      return true;
    }
  }
};

template <class R>
using ValueOf = typename Target<R>::Value;

template <class Tag, class Functor, class... Arguments>
KOKKOS_FORCEINLINE_FUNCTION void call_with_tag(const Functor& functor, Arguments&... arguments) {
  if constexpr (std::is_void_v<Tag>) {
    functor(arguments...);
  } else {
    functor(Tag(), arguments...);
  }
}

template <class R>
inline constexpr bool is_plain_reducer = false;
template <class V, class Space>
inline constexpr bool is_plain_reducer<Kokkos::Sum<V, Space>> = true;
template <class V, class Space>
inline constexpr bool is_plain_reducer<Kokkos::Min<V, Space>> = true;
template <class V, class Space>
inline constexpr bool is_plain_reducer<Kokkos::Max<V, Space>> = true;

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

/// A functor and its results, as one Value with start, join, final, add and store.
template <class Tag, class Functor, class... Results>
struct Rules;

/// One result. A reducer's members apply, and the functor's do not; with a variable or a View the functor's
/// apply.
template <class Tag, class Functor, class R>
struct Rules<Tag, Functor, R> {
  static constexpr bool has_reducer = Kokkos::is_reducer<R>::value;
  using Value = ValueOf<R>;
  using Owner = std::conditional_t<has_reducer, R, Functor>;
  using OwnerTag = std::conditional_t<has_reducer, void, Tag>;
  using Own = Members<Owner, OwnerTag, Value>;
  /// Whether the order of the indices is known not to matter, rounding aside.
  static constexpr bool commutes = has_reducer
                                       ? is_plain_reducer<R>
                                       : !HasJoin<Owner, OwnerTag, Value> && !HasInit<Owner, OwnerTag, Value>;
  static constexpr bool has_final = HasFinal<Owner, OwnerTag, Value>;
  static constexpr bool is_clear = has_clear_members<Owner, OwnerTag, Value>;
  /// Kokkos 5.2 passes over it, and starts from Value().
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
  KOKKOS_FORCEINLINE_FUNCTION void init(Value& fresh) const { Own::init(owner(), fresh); }
  KOKKOS_FORCEINLINE_FUNCTION void join(Value& value, const Value& other) const {
    Own::join(owner(), value, other);
  }
  KOKKOS_FORCEINLINE_FUNCTION void final(Value& value) const { Own::final(owner(), value); }
  template <class... Index>
  KOKKOS_FORCEINLINE_FUNCTION void add(Value& value, const Index&... index) const {
    call_with_tag<Tag>(functor, index..., value);
  }
};

template <int I, class T>
struct Slot {
  T held;
};

/// A tuple that device code can use; `pick<I>` reads it.
template <class Indices, class... T>
struct SlotList;
template <int... I, class... T>
struct SlotList<std::integer_sequence<int, I...>, T...> : Slot<I, T>... {};
template <class... T>
using Slots = SlotList<std::make_integer_sequence<int, sizeof...(T)>, T...>;

template <int I, class T>
KOKKOS_FORCEINLINE_FUNCTION T& pick(Slot<I, T>& slot) {
  return slot.held;
}
template <int I, class T>
KOKKOS_FORCEINLINE_FUNCTION const T& pick(const Slot<I, T>& slot) {
  return slot.held;
}

template <class Indices, class Tag, class Functor, class... Results>
struct CombinedRules;

/// Several results: each reducer's init and join apply, and no final does.
template <int... I, class Tag, class Functor, class... Results>
struct CombinedRules<std::integer_sequence<int, I...>, Tag, Functor, Results...> {
  using Value = Slots<ValueOf<Results>...>;
  static constexpr bool commutes = false;
  static constexpr bool has_final = false;
  static constexpr bool is_clear = true;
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

/// The results' addresses. A kernel stores those in memory that it can reach, and the host stores the others.
template <class Exec, class Indices, class... Results>
struct AddressList;
template <class Exec, int... I, class... Results>
struct AddressList<Exec, std::integer_sequence<int, I...>, Results...> {
  template <class R>
  static constexpr bool reaches = Kokkos::SpaceAccessibility<Exec, typename Target<R>::Space>::accessible;
  static constexpr bool reaches_all = (reaches<Results> && ...);

  Slots<ValueOf<Results>*...> addresses;

  template <bool Reached, class Value>
  KOKKOS_FORCEINLINE_FUNCTION void store([[maybe_unused]] const Value& value) const {
    if constexpr (sizeof...(Results) == 1) {
      store_if<reaches_all == Reached>(pick<0>(addresses), value);
    } else {
      (store_if<reaches<Results> == Reached>(pick<I>(addresses), pick<I>(value)), ...);
    }
  }

  template <bool Wanted, class V>
  KOKKOS_FORCEINLINE_FUNCTION static void store_if(V* address, const V& value) {
    if (Wanted && address != nullptr) *address = value;
  }
};
template <class Exec, class... Results>
using Addresses = AddressList<Exec, std::make_integer_sequence<int, sizeof...(Results)>, Results...>;

}  // namespace stiva::detail::reduction
