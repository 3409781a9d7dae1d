// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/fallback.hpp>
#include <stiva/detail/scan/one_pass.hpp>
#include <stiva/detail/scan/steps.hpp>
#include <stiva/detail/scan/two_passes.hpp>

// The overloads of stiva::parallel_scan. Each call goes to Stiva's kernels or to Kokkos.

namespace stiva::detail::scanning {

template <class Policy, class Functor, class... Total>
using ValueFor = typename decltype(value_for<typename Policy::work_tag, Functor,
                                             typename TargetOf<Total>::Value...>())::type;

template <class Policy, class Functor, class... Total>
constexpr Obstacle obstacle_in_types() {
  using Value = ValueFor<Policy, Functor, Total...>;
  if constexpr (!requires(const Policy& policy) { policy.end() - policy.begin(); }) {
    return obstacles::policy;
  } else if constexpr (!PlainValue<Value>) {
    return obstacles::value;
  } else if constexpr (!((TargetOf<Total>::is_scalar &&
                          std::is_same_v<typename TargetOf<Total>::Value, Value>) &&
                         ...)) {
    return obstacles::result;
  } else if constexpr (!has_portable_members<Functor, typename Policy::work_tag, Value>) {
    return obstacles::members;
  } else if constexpr (is_device<typename Policy::execution_space>) {
    return sizeof(Value) > max_value_bytes ? obstacles::large_value : Obstacle();
  } else {
    return obstacles::no_gain;
  }
}

struct ParallelScan {
  template <PolicyOrCount Policy, class Functor, class... Total>
    requires(sizeof...(Total) <= 1)
  void operator()(const std::string& label, const Policy& policy, const Functor& functor,
                  Total&... total) const {
    if constexpr (Kokkos::is_execution_policy<Policy>::value) {
      constexpr Obstacle in_types = obstacle_in_types<Policy, Functor, Total...>();
      Obstacle obstacle = in_types;
      if constexpr (in_types.empty()) obstacle = try_fast_path(label, policy, functor, total...);
      if (obstacle.empty()) return record_call_of<Functor>("parallel_scan", label);
      hand_to_kokkos<in_types.empty()>(
          "parallel_scan", obstacle, label, policy, functor,
          [&](const auto&... work) { Kokkos::parallel_scan(label, work..., total...); });
    } else {
      using Exec = typename decltype(default_space_for<Functor, 0>())::type;
      using Counted =
          std::conditional_t<may_exceed_index<Exec, Policy>, Range<Exec>, Kokkos::RangePolicy<Exec>>;
      (*this)(label, Counted(0, static_cast<std::size_t>(policy)), functor, total...);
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
    Delivery<Value> delivery{};
    if constexpr (sizeof...(Total) == 1) delivery = delivery_of<typename Policy::execution_space>(total...);
    return try_on_device(KernelEvent::Kind::Scan, label, policy, functor, [&](auto& launcher) {
      const Steps<Policy, Functor, Value> steps(policy, functor);
      if constexpr (has_one_pass<typename Policy::execution_space, Value>)
        scan_in_one_pass(label, launcher, steps, delivery);
      else
        scan_in_two_passes(label, launcher, steps, delivery);
    });
  }
};

}  // namespace stiva::detail::scanning
