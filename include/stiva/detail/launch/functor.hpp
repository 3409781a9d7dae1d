// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <type_traits>

#include <Kokkos_Core.hpp>

// How Kokkos reads a user's functor: its space, its tag, and its init, join and final.

namespace stiva::detail {

/// Where Kokkos runs a functor that comes with a bare count.
template <class Functor, std::size_t ResultCount>
auto default_space_for() {
  if constexpr (ResultCount <= 1 && requires { typename Functor::execution_space; }) {
    return std::type_identity<typename Functor::execution_space>();
  } else if constexpr (ResultCount <= 1 && requires { typename Functor::device_type; }) {
    return std::type_identity<typename Functor::device_type::execution_space>();
  } else {
    return std::type_identity<Kokkos::DefaultExecutionSpace>();
  }
}

template <class T>
concept PolicyOrCount = Kokkos::is_execution_policy<T>::value || std::is_convertible_v<T, std::size_t>;

/// What a kernel's threads can keep in registers and in team scratch.
template <class V>
concept PlainValue = std::is_default_constructible_v<V> && std::is_copy_assignable_v<V> &&
                     std::is_trivially_destructible_v<V> && alignof(V) <= 64;

inline constexpr std::size_t max_value_bytes = 512;

/// Kokkos 4 silently ignores an init, join or final that does not have exactly these parameters.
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

/// How members take a value. That of an array reduction, a T[], goes by pointer.
template <class V>
using Ref = std::conditional_t<std::is_array_v<V>, std::remove_extent_t<V>*, V&>;

template <class Owner, class Tag, class V>
concept HasInit = requires { Signature<Owner, Tag, Ref<V>>::matches(&Owner::init); };
template <class Owner, class Tag, class V>
concept HasJoin = requires { Signature<Owner, Tag, Ref<V>, Ref<const V>>::matches(&Owner::join); };
template <class Owner, class Tag, class V>
concept HasFinal = requires { Signature<Owner, Tag, Ref<V>>::matches(&Owner::final); };

/// Kokkos 5 takes any member that it can call. `Tags` is the tag, or nothing.
template <class Owner, class Tag, class V, class... Tags>
inline constexpr bool versions_agree = HasInit<Owner, Tag, V> == requires(const Owner& owner, Ref<V> value) {
  owner.init(Tags()..., value);
} && HasJoin<Owner, Tag, V> == requires(const Owner& owner, Ref<V> value, Ref<const V> other) {
  owner.join(Tags()..., value, other);
} && HasFinal<Owner, Tag, V> == requires(const Owner& owner, Ref<V> value) { owner.final(Tags()..., value); };

/// Whether Kokkos 4 and 5 would call the same init, join and final.
template <class Owner, class Tag, class V>
inline constexpr bool has_portable_members = versions_agree<Owner, Tag, V, Tag>;
template <class Owner, class V>
inline constexpr bool has_portable_members<Owner, void, V> = versions_agree<Owner, void, V>;

/// The members of a functor or a reducer, or Kokkos' defaults for those that it lacks.
template <class Owner, class Tag, class V>
struct Members {
  KOKKOS_FORCEINLINE_FUNCTION static void init([[maybe_unused]] const Owner& owner,
                                               [[maybe_unused]] Ref<V> fresh) {
    if constexpr (HasInit<Owner, Tag, V> && std::is_void_v<Tag>) {
      owner.init(fresh);
    } else if constexpr (HasInit<Owner, Tag, V>) {
      owner.init(Tag(), fresh);
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION static void join([[maybe_unused]] const Owner& owner, Ref<V> value,
                                               Ref<const V> other) {
    if constexpr (!HasJoin<Owner, Tag, V> && std::is_array_v<V>) {
      for (int i = 0; i < static_cast<int>(owner.value_count); ++i) value[i] += other[i];
    } else if constexpr (!HasJoin<Owner, Tag, V>) {
      value += other;
    } else if constexpr (std::is_void_v<Tag>) {
      owner.join(value, other);
    } else {
      owner.join(Tag(), value, other);
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION static void final([[maybe_unused]] const Owner& owner,
                                                [[maybe_unused]] Ref<V> value) {
    if constexpr (HasFinal<Owner, Tag, V> && std::is_void_v<Tag>) {
      owner.final(value);
    } else if constexpr (HasFinal<Owner, Tag, V>) {
      owner.final(Tag(), value);
    }
  }
};

template <class Tag, class Functor, class... Arguments>
KOKKOS_FORCEINLINE_FUNCTION void call_with_tag(const Functor& functor, Arguments&... arguments) {
  if constexpr (std::is_void_v<Tag>) {
    functor(arguments...);
  } else {
    functor(Tag(), arguments...);
  }
}

}  // namespace stiva::detail
