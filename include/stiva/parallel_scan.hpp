// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/obstacle.hpp>
#include <stiva/detail/scan/device.hpp>
#include <stiva/detail/scan/steps.hpp>

namespace stiva {
namespace detail::scanning {

template <class Policy, class Functor, class... Total>
using ValueFor = typename decltype(value_for<typename Policy::work_tag, Functor,
                                             typename TargetOf<Total>::Value...>())::type;

template <class Policy, class Functor, class... Total>
constexpr Obstacle obstacle_in_types() {
  using Value = ValueFor<Policy, Functor, Total...>;
  if constexpr (!requires(const Policy& policy) { policy.end() - policy.begin(); }) {
    return Obstacle::Policy;
  } else if constexpr (!PlainValue<Value>) {
    return Obstacle::ValueType;
  } else if constexpr (!((TargetOf<Total>::is_scalar &&
                          std::is_same_v<typename TargetOf<Total>::Value, Value>) &&
                         ...)) {
    return Obstacle::ResultType;
  } else if constexpr (!has_clear_members<Functor, typename Policy::work_tag, Value>) {
    return Obstacle::Members;
  } else if constexpr (is_device<typename Policy::execution_space>) {
    return sizeof(Value) > max_value_bytes ? Obstacle::LargeValue : Obstacle::None;
  } else {
    return Obstacle::NothingToGain;
  }
}

struct ParallelScan {
  template <PolicyOrCount Policy, class Functor, class... Total>
    requires(sizeof...(Total) <= 1)
  void operator()(const std::string& label, const Policy& policy, const Functor& functor,
                  Total&... total) const {
    if constexpr (Kokkos::is_execution_policy<Policy>::value) {
      Obstacle obstacle = obstacle_in_types<Policy, Functor, Total...>();
      if constexpr (obstacle_in_types<Policy, Functor, Total...>() == Obstacle::None)
        obstacle = try_fast_path(label, policy, functor, total...);
      if (obstacle == Obstacle::None) return;
      static char this_call = 0;
      if (settings().trace) trace_obstacle("parallel_scan", label, &this_call, obstacle);
      Kokkos::parallel_scan(label, policy, functor, total...);
    } else {
      using Exec = typename decltype(default_space_for<Functor, 0>())::type;
      (*this)(label, Kokkos::RangePolicy<Exec>(0, static_cast<std::size_t>(policy)), functor, total...);
    }
  }

  template <PolicyOrCount Policy, class Functor, class... Total>
    requires(sizeof...(Total) <= 1)
  void operator()(const Policy& policy, const Functor& functor, Total&... total) const {
    (*this)(std::string(), policy, functor, total...);
  }

 private:
  template <class Policy, class Functor, class... Total>
  static Obstacle try_fast_path(const std::string& label, const Policy& policy, const Functor& functor,
                                Total&... total) {
    using Value = ValueFor<Policy, Functor, Total...>;
    if (is_capturing(policy.space())) return Obstacle::Capture;
    Delivery<Value> delivery{};
    if constexpr (sizeof...(Total) == 1) delivery = delivery_of<typename Policy::execution_space>(total...);
    Launcher launcher(policy.space());
    scan_on_device(label.empty() ? "stiva::parallel_scan" : label, launcher,
                   Steps<Policy, Functor, Value>(policy, functor), delivery);
    return Obstacle::None;
  }
};

}  // namespace detail::scanning

/// Kokkos::parallel_scan, with the same arguments and the same meaning, and faster on a GPU. A join need not
/// commute, and each run gives the same bits. An object, so that Kokkos' own unqualified calls never find it.
inline constexpr detail::scanning::ParallelScan parallel_scan{};

}  // namespace stiva
