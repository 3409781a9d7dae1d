// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/reduce/drop_in.hpp>

namespace stiva {
namespace detail::reduction {

struct ParallelReduce {
  template <PolicyOrCount Policy, class Functor, class... Results>
  void operator()(const std::string& label, const Policy& policy, const Functor& functor,
                  Results&&... results) const {
    if constexpr (Kokkos::is_execution_policy<Policy>::value) {
      Obstacle obstacle = obstacle_in_types<Policy, Functor, std::remove_cvref_t<Results>...>();
      if constexpr (has_fast_path<Policy, Functor, Results...>)
        obstacle = try_fast_path(label, policy, functor, results...);
      if (obstacle != Obstacle::None)
        hand_over(obstacle, label, policy, functor, std::forward<Results>(results)...);
    } else {
      using Exec = typename decltype(default_space_for<Functor, sizeof...(Results)>())::type;
      using Range = Kokkos::RangePolicy<Exec>;
      const auto count = static_cast<std::size_t>(policy);
      if constexpr (may_exceed<Policy, typename Range::index_type>) {
        // Kokkos' index on a GPU has 32 bits. A count that was negative is left for Kokkos to refuse.
        if (std::cmp_greater(count, std::numeric_limits<typename Range::index_type>::max()) &&
            std::in_range<std::int64_t>(count))
          return run_wide<Exec>(label, count, functor, std::forward<Results>(results)...);
      }
      (*this)(label, Range(0, count), functor, std::forward<Results>(results)...);
    }
  }

  template <PolicyOrCount Policy, class Functor, class... Results>
  void operator()(const Policy& policy, const Functor& functor, Results&&... results) const {
    (*this)(std::string(), policy, functor, std::forward<Results>(results)...);
  }

 private:
  template <class Policy, class Functor, class... Results>
  static constexpr bool has_fast_path =
      obstacle_in_types<Policy, Functor, std::remove_cvref_t<Results>...>() == Obstacle::None;

  template <class Count, class Index>
  static constexpr bool may_exceed =
      sizeof(Index) < sizeof(std::size_t) &&
      (!std::is_integral_v<Count> || std::numeric_limits<Count>::digits > std::numeric_limits<Index>::digits);

  template <class Policy, class Functor, class... Results>
  static void hand_over(Obstacle obstacle, const std::string& label, const Policy& policy,
                        const Functor& functor, Results&&... results) {
    static char this_call = 0;
    if (settings().trace) trace_obstacle("parallel_reduce", label, &this_call, obstacle);
    Kokkos::parallel_reduce(label, policy, functor, std::forward<Results>(results)...);
  }

  /// Such counts are too rare to be worth compiling a fast path for, unless Kokkos would be wrong.
  template <class Exec, class Functor, class... Results>
  void run_wide(const std::string& label, std::size_t count, const Functor& functor,
                Results&&... results) const {
    using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;
    if constexpr (has_fast_path<Range, Functor, Results...>) {
      if constexpr (is_beyond_kokkos<Range, Functor, std::remove_cvref_t<Results>...>())
        return (*this)(label, Range(0, count), functor, std::forward<Results>(results)...);
    }
    hand_over(Obstacle::Count, label, Range(0, count), functor, std::forward<Results>(results)...);
  }
};

}  // namespace detail::reduction

/// Kokkos::parallel_reduce, with the same arguments and the same meaning. It is faster over a RangePolicy or
/// an MDRangePolicy, and hands Kokkos whatever it cannot speed up. An object, so that Kokkos' own unqualified
/// calls never find it.
inline constexpr detail::reduction::ParallelReduce parallel_reduce{};

}  // namespace stiva
