// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/obstacle.hpp>
#include <stiva/detail/reduce/drop_in_array.hpp>
#include <stiva/detail/reduce/drop_in_device.hpp>
#include <stiva/detail/reduce/drop_in_host.hpp>
#include <stiva/detail/runtime/instance.hpp>

// Whether a call of stiva::parallel_reduce takes a fast path, or what keeps it from that.

namespace stiva::detail::reduction {

template <class Functor>
concept ReducesArray = std::is_unbounded_array_v<typename Functor::value_type>;

template <class Functor, class... Results>
constexpr bool results_suit() {
  if constexpr (sizeof...(Results) == 1 && ReducesArray<Functor>) {
    return ((Target<Results>::is_array && std::is_same_v<typename Functor::value_type, ValueOf<Results>[]>) &&
            ...);
  } else if constexpr (sizeof...(Results) == 1 && requires { typename Functor::value_type; }) {
    return ((Target<Results>::is_scalar && std::is_same_v<typename Functor::value_type, ValueOf<Results>>) &&
            ...);
  } else {
    return (Target<Results>::is_scalar && ...);
  }
}

template <class Policy, class Functor, class... Results>
using RulesFor = std::conditional_t<sizeof...(Results) == 1 && ReducesArray<Functor>,
                                    ArrayRules<typename Policy::work_tag, Functor>,
                                    Rules<typename Policy::work_tag, Functor, Results...>>;

template <class Policy, class Functor, class... Results>
constexpr Obstacle obstacle_in_types() {
  if constexpr (!requires(const Policy& policy) { box_of(policy); }) {
    return Obstacle::Policy;
  } else if constexpr (sizeof...(Results) == 0) {
    return Obstacle::NoResult;
  } else if constexpr (!results_suit<Functor, Results...>()) {
    return Obstacle::ResultType;
  } else if constexpr (!(PlainValue<ValueOf<Results>> && ...)) {
    return Obstacle::ValueType;
  } else {
    using Exec = typename Policy::execution_space;
    using Chosen = RulesFor<Policy, Functor, Results...>;
    if constexpr (!Chosen::is_clear) {
      return Obstacle::Members;
    } else if constexpr (is_device<Exec>) {
      if (sizeof(typename Chosen::Value) > max_value_bytes) return Obstacle::LargeValue;
      return std::is_same_v<typename Policy::launch_bounds, Kokkos::LaunchBounds<>> ? Obstacle::None
                                                                                    : Obstacle::LaunchBounds;
    } else if constexpr (!is_synchronous<Exec> || (Target<Results>::is_array || ...)) {
      return Obstacle::NothingToGain;
    } else {
      if (!(Kokkos::SpaceAccessibility<Exec, typename Target<Results>::Space>::accessible && ...))
        return Obstacle::ResultType;
      if (!std::is_same_v<typename Policy::schedule_type::type, Kokkos::Static>) return Obstacle::Schedule;
      constexpr int rank = decltype(box_of(std::declval<Policy>()))::rank;
      return has_lanes<Chosen> || Chosen::has_tagged_init || rank > 1 ? Obstacle::None
                                                                      : Obstacle::NothingToGain;
    }
  }
}

/// Whether Kokkos' own result would be wrong, for a call with no obstacle in its types.
template <class Policy, class Functor, class... Results>
constexpr bool is_beyond_kokkos() {
  using Chosen = RulesFor<Policy, Functor, Results...>;
  // On a GPU, Kokkos mishandles a value of several bytes that is not a whole number of words.
  constexpr std::size_t bytes = sizeof(typename Chosen::Value);
  return (is_device<typename Policy::execution_space> && bytes > 2 && bytes % 4 != 0) ||
         Chosen::has_tagged_init;
}

template <class Functor, class Result>
Obstacle obstacle_in_array(const Functor& functor, [[maybe_unused]] const Result& result) {
  const auto count = static_cast<std::int64_t>(functor.value_count);
  if constexpr (Kokkos::is_view_v<Result>) {
    if (!result.span_is_contiguous()) return Obstacle::ResultType;
  }
  if (count <= 0) return Obstacle::NothingToGain;
  return count * sizeof(ValueOf<Result>) > max_value_bytes ? Obstacle::LargeValue : Obstacle::None;
}

/// Reduces, or returns the obstacle and does nothing.
template <class Policy, class Functor, class... Results>
Obstacle try_fast_path(const std::string& label, const Policy& policy, const Functor& functor,
                       Results&... results) {
  using Exec = typename Policy::execution_space;
  using Tag = typename Policy::work_tag;
  const Exec& exec = policy.space();
  const auto box = box_of(policy);
  if (!is_beyond_kokkos<Policy, Functor, std::remove_const_t<Results>...>() &&
      !(is_mislabelled<Exec>(results) || ...)) {
    if (!uses_grid<Exec>()) return Obstacle::Setting;
    if constexpr (!is_device<Exec>) {
      // Below this, one more copy of the functor costs more than the lanes save.
      constexpr std::int64_t min_share = 256;
      if (box.size() < min_share * exec.concurrency()) return Obstacle::FewIndices;
      if (has_own_tiles(policy)) return Obstacle::Schedule;
    }
    // Only Kokkos knows what it would call the kernel.
    if (label.empty() && Kokkos::Tools::profileLibraryLoaded()) return Obstacle::NoLabel;
  }

  if constexpr (!is_device<Exec>) {
    reduce_box_on_host(label, exec, box,
                       Rules<Tag, Functor, std::remove_const_t<Results>...>(functor, results...),
                       delivery_of<Exec>(results...).by_kernel);
  } else {
    if (is_capturing(exec)) return Obstacle::Capture;
    Launcher launcher(exec);
    if constexpr ((TargetOf<Results>::is_array || ...)) {
      if (const Obstacle obstacle = obstacle_in_array(functor, results...); obstacle != Obstacle::None)
        return obstacle;
      reduce_array_on_device<Tag>(label, launcher, box, functor, results...);
    } else {
      reduce_box_on_device<Tag>(label, launcher, box, functor, results...);
    }
  }
  return Obstacle::None;
}

}  // namespace stiva::detail::reduction
