// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <stiva/pool.hpp>

// Reads the options that the calls of pooled_view.hpp take in front of their label or View.

namespace stiva::detail {

/// What Kokkos::view_alloc returns. Kokkos does not document its members, so it is known by them: if they
/// change, calls that pass one stop the compiler, and the others still build.
template <class T>
concept ViewAlloc =
    requires { T::has_label && T::has_execution_space && T::has_memory_space && T::initialize; };

/// The value of that type among those given to Kokkos::view_alloc, which keeps each in a base class.
template <class T, template <class...> class Properties, class... Given>
const T& property(const Properties<Given...>& properties) {
  return static_cast<const Properties<void, T>&>(properties).value;
}

template <class T>
concept SimpleOption = Kokkos::is_space<T>::value || std::same_as<T, Pool> ||
                       std::same_as<const T, decltype(Kokkos::WithoutInitializing)> ||
                       std::same_as<const T, decltype(Kokkos::AllowPadding)> ||
                       std::same_as<const T, decltype(Kokkos::SequentialHostInit)>;

/// The options read so far, which point into the caller's arguments. Exec and Space are void until one is
/// given.
template <class Exec = void, class Space = void, bool Zeroes = true>
struct ViewOptions {
  static constexpr bool has_instance = !std::is_void_v<Exec>;
  static constexpr bool zeroes = Zeroes;
  template <class Default>
  using ExecOr = std::conditional_t<has_instance, Exec, Default>;
  template <class Default>
  using SpaceOr = std::conditional_t<std::is_void_v<Space>, Default, Space>;

  const Exec* exec = nullptr;
  bool waits = true;  ///< as in Kokkos, unless view_alloc names an instance
  const Pool* pool = nullptr;
  std::string_view label = "";

  template <class Default>
  const ExecOr<Default>& instance() const {
    if constexpr (has_instance)
      return *exec;
    else
      return default_instance_of<Default>();
  }

  template <class Option>
  auto with([[maybe_unused]] const Option& option) const {
    if constexpr (Kokkos::is_execution_space_v<Option>) {
      return ViewOptions<Option, Space, Zeroes>{&option, waits, pool, label};
    } else if constexpr (Kokkos::is_space<Option>::value) {
      return ViewOptions<Exec, Option, Zeroes>{exec, waits, pool, label};
    } else if constexpr (std::is_same_v<Option, Pool>) {
      return ViewOptions{exec, waits, &option, label};
    } else if constexpr (ViewAlloc<Option>) {
      using Named = std::conditional_t<Option::has_memory_space, typename Option::memory_space, Space>;
      ViewOptions<Exec, Named, Zeroes && Option::initialize> next{exec, waits && !Option::has_execution_space,
                                                                  pool, label};
      if constexpr (Option::has_label) next.label = property<std::string>(option);
      if constexpr (Option::has_execution_space)
        return next.with(property<typename Option::execution_space>(option));
      else
        return next;
    } else {
      constexpr bool initializes = !std::is_same_v<const Option, decltype(Kokkos::WithoutInitializing)>;
      return ViewOptions<Exec, Space, Zeroes && initializes>{exec, waits, pool, label};
    }
  }
};

/// Calls `action(options, rest...)`, with the options that the arguments start with.
template <class Action, class Options, class First, class... Rest>
auto with_options(const Action& action, const Options& options, First&& first, Rest&&... rest) {
  if constexpr (SimpleOption<std::remove_cvref_t<First>> || ViewAlloc<std::remove_cvref_t<First>>)
    return with_options(action, options.with(first), std::forward<Rest>(rest)...);
  else
    return action(options, std::forward<First>(first), std::forward<Rest>(rest)...);
}

}  // namespace stiva::detail
