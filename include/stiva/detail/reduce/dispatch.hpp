// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/reduce/functor.hpp>
#include <stiva/detail/reduce/functor_results.hpp>
#include <stiva/reduce_results.hpp>

// The overloads of stiva::parallel_reduce. Each call goes to Stiva's kernels or to Kokkos.

namespace stiva::detail::reduction {

struct ParallelReduce {
  template <PolicyOrCount Policy, class Functor, class... Results>
  void operator()(const std::string& label, const Policy& policy, const Functor& functor,
                  Results&&... results) const {
    if constexpr (Kokkos::is_execution_policy<Policy>::value) {
      run(label, policy, functor, keeping_nan(std::forward<Results>(results))...);
    } else {
      using Exec = typename decltype(default_space_for<Functor, sizeof...(Results)>())::type;
      using Range = Kokkos::RangePolicy<Exec>;
      const auto count = static_cast<std::size_t>(policy);
      if constexpr (may_exceed_index<Exec, Policy>) {
        // A count that was negative is left for Kokkos to refuse.
        if (std::cmp_greater(count, std::numeric_limits<typename Range::index_type>::max()) &&
            std::in_range<std::int64_t>(count))
          return run_wide<Exec>(label, count, functor, keeping_nan(std::forward<Results>(results))...);
      }
      (*this)(label, Range(0, count), functor, std::forward<Results>(results)...);
    }
  }

  template <PolicyOrCount Policy, class Functor, class... Results>
  void operator()(const Policy& policy, const Functor& functor, Results&&... results) const {
    (*this)(std::string(), policy, functor, std::forward<Results>(results)...);
  }

  template <PolicyOrCount Policy, int... Dimensions, class Functor, class Out>
  void operator()(const std::string& label, const Policy& policy, const Axes<Dimensions...>& along,
                  Functor&& functor, Out&& out) const {
    reduce_functor_along(label, policy, along, functor, out);
  }

  template <Instance Exec, class Offsets, class Functor, class Out>
  void operator()(const std::string& label, const Exec& exec, const Segments<Offsets>& by,
                  const Functor& functor, const Out& out) const {
    reduce_functor_by_segment(label, exec, by.offsets, functor, out);
  }

  template <Instance Exec, class Offsets, class Functor, class Out>
  void operator()(const Exec& exec, const Segments<Offsets>& by, const Functor& functor,
                  const Out& out) const {
    reduce_functor_by_segment(std::string(), exec, by.offsets, functor, out);
  }

 private:
  template <class Policy, class Functor, class... Results>
  static constexpr bool has_fast_path =
      obstacle_in_types<Policy, Functor, std::remove_cvref_t<Results>...>().empty();

  template <class Policy, class Functor, class... Results>
  static void run(const std::string& label, const Policy& policy, const Functor& functor,
                  Results&&... results) {
    Obstacle obstacle = obstacle_in_types<Policy, Functor, std::remove_cvref_t<Results>...>();
    if constexpr (has_fast_path<Policy, Functor, Results...>)
      obstacle = try_fast_path(label, policy, functor, results...);
    if (obstacle.empty()) return record_call_of<Functor>("parallel_reduce", label);
    hand_over(obstacle, label, policy, functor, std::forward<Results>(results)...);
  }

  template <class Policy, class Functor, class... Results>
  static void hand_over(Obstacle obstacle, const std::string& label, const Policy& policy,
                        const Functor& functor, Results&&... results) {
    hand_to_kokkos<has_fast_path<Policy, Functor, Results...>>(
        "parallel_reduce", obstacle, label, policy, functor, [&](const auto&... work) {
          Kokkos::parallel_reduce(label, work..., std::forward<Results>(results)...);
        });
  }

  /// For a count beyond Kokkos' index type. Those are too rare to compile a fast path for, unless Kokkos
  /// would give a wrong result.
  template <class Exec, class Functor, class... Results>
  static void run_wide(const std::string& label, std::size_t count, const Functor& functor,
                       Results&&... results) {
    using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;
    if constexpr (has_fast_path<Range, Functor, Results...>) {
      if constexpr (kokkos_gives_wrong_result<Exec, Rules<void, Functor, std::remove_cvref_t<Results>...>>)
        return run(label, Range(0, count), functor, std::forward<Results>(results)...);
    }
    hand_over("its count is beyond Kokkos' index type", label, Range(0, count), functor,
              std::forward<Results>(results)...);
  }
};

}  // namespace stiva::detail::reduction
