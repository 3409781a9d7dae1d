// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/fallback.hpp>
#include <stiva/detail/reduce/functor_array.hpp>
#include <stiva/detail/reduce/functor_device.hpp>
#include <stiva/detail/reduce/functor_host.hpp>
#include <stiva/detail/reduce/functor_teams.hpp>

// Whether a call of stiva::parallel_reduce takes a fast path, or what keeps it from that.

namespace stiva::detail::reduction {

template <class Functor, class... Results>
constexpr bool results_match_functor() {
  if constexpr (sizeof...(Results) == 1 && requires { typename Functor::value_type; }) {
    return (((ReducesArray<Functor> ? Target<Results>::is_array : Target<Results>::is_scalar) &&
             std::is_same_v<std::remove_extent_t<typename Functor::value_type>, ValueOf<Results>>) &&
            ...);
  } else {
    return (Target<Results>::is_scalar && ...);
  }
}

template <class Policy, class Functor, class... Results>
constexpr Obstacle obstacle_in_types() {
  constexpr bool has_box = requires(const Policy& policy) { box_of(policy); };
  if constexpr (!has_box && !is_device<typename Policy::execution_space>) {
    return obstacles::no_gain;
  } else if constexpr (!has_box && (!HasPlainTeams<Policy> || ReducesArray<Functor>)) {
    return obstacles::policy;
  } else if constexpr (sizeof...(Results) == 0) {
    return "it has no argument for the result";
  } else if constexpr (!results_match_functor<Functor, Results...>()) {
    return obstacles::result;
  } else if constexpr (!(PlainValue<ValueOf<Results>> && ...)) {
    return obstacles::value;
  } else {
    using Exec = typename Policy::execution_space;
    using Chosen = Rules<typename Policy::work_tag, Functor, Results...>;
    if constexpr (!Chosen::is_portable) {
      return obstacles::members;
    } else if constexpr (is_device<Exec>) {
      if (sizeof(std::decay_t<typename Chosen::Value>) > max_value_bytes) return obstacles::large_value;
      return !has_box || std::is_same_v<typename Policy::launch_bounds, Kokkos::LaunchBounds<>>
                 ? Obstacle()
                 : "its policy has LaunchBounds";
    } else if constexpr (!is_synchronous<Exec> || (Target<Results>::is_array || ...)) {
      return obstacles::no_gain;
    } else {
      if (!(Kokkos::SpaceAccessibility<Exec, typename Target<Results>::Space>::accessible && ...))
        return obstacles::result;
      if (!std::is_same_v<typename Policy::schedule_type::type, Kokkos::Static>)
        return "its policy asks for a dynamic schedule";
      constexpr int rank = decltype(box_of(std::declval<Policy>()))::rank;
      return has_lanes<Chosen> || Chosen::has_tagged_init || rank > 1 ? Obstacle() : obstacles::no_gain;
    }
  }
}

/// On a GPU, Kokkos mishandles a value of several bytes that is not a whole number of words.
template <class Exec, class Rules, std::size_t Bytes = sizeof(std::decay_t<typename Rules::Value>)>
inline constexpr bool kokkos_gives_wrong_result =
    (is_device<Exec> && Bytes > 2 && Bytes % 4 != 0) || Rules::has_tagged_init;

/// Reduces, or returns the obstacle and does nothing.
template <HasPlainTeams Policy, class Functor, class... Results>
Obstacle try_fast_path(const std::string& label, const Policy& policy, const Functor& functor,
                       Results&... results) {
  return reduce_teams_on_device(label, policy, functor, results...);
}

template <class Policy, class Functor, class... Results>
Obstacle try_fast_path(const std::string& label, const Policy& policy, const Functor& functor,
                       Results&... results) {
  using Exec = typename Policy::execution_space;
  using Tag = typename Policy::work_tag;
  const auto box = box_of(policy);
  if constexpr (!is_device<Exec>) {
    const Exec& exec = policy.space();
    using Chosen = Rules<Tag, Functor, std::remove_const_t<Results>...>;
    // Below this, one more copy of the functor costs more than the lanes save.
    constexpr std::int64_t min_share = 256;
    if (!kokkos_gives_wrong_result<Exec, Chosen> && !is_near_index_limit(policy)) {
      if (box.size() < min_share * exec.concurrency()) return "it has fewer than 256 indices per thread";
      if (has_own_tiles(policy)) return "its policy has tiles of its own";
    }
    reduce_box_on_host(kernel_name<Functor, Policy>(label), exec, box, Chosen(functor, results...),
                       delivery_of<Exec>(results...).by_kernel);
    return {};
  } else {
    constexpr bool is_array = (TargetOf<Results>::is_array || ...);
    if constexpr (is_array) {
      if (!(TargetOf<Results>::is_contiguous(results) && ...)) return obstacles::result;
      if (functor.value_count < 1) return obstacles::no_gain;
      if (functor.value_count * sizeof(std::remove_extent_t<typename Functor::value_type>) > max_value_bytes)
        return obstacles::large_value;
    }
    return try_on_device(KernelEvent::Kind::Reduce, label, policy, functor, [&](auto& launcher) {
      if constexpr (is_array)
        reduce_array_on_device<Tag>(label, launcher, box, functor, results...);
      else
        reduce_box_on_device<Tag>(label, launcher, box, functor, results...);
    });
  }
}

}  // namespace stiva::detail::reduction
