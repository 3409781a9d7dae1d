// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/reduce/drop_in.hpp>

namespace stiva {
namespace detail::reduction {

/// The instance on which Kokkos runs a functor that comes with a bare count.
template <class Functor>
auto default_instance_for() {
  if constexpr (requires { typename Functor::execution_space; }) {
    return typename Functor::execution_space();
  } else if constexpr (requires { typename Functor::device_type; }) {
    return typename Functor::device_type::execution_space();
  } else {
    return Kokkos::DefaultExecutionSpace();
  }
}

template <class T>
concept PolicyOrCount = Kokkos::is_execution_policy<T>::value || std::is_convertible_v<T, std::size_t>;

struct ParallelReduce {
  template <PolicyOrCount Policy, class Functor, class... Results>
  void operator()(const std::string& label, const Policy& policy, const Functor& functor,
                  Results&&... results) const {
    if constexpr (!Kokkos::is_execution_policy<Policy>::value) {
      // A GPU's own index type ends at 2^32.
      using Range =
          Kokkos::RangePolicy<decltype(default_instance_for<Functor>()), Kokkos::IndexType<std::size_t>>;
      (*this)(label, Range(0, static_cast<std::size_t>(policy)), functor, std::forward<Results>(results)...);
    } else {
      if constexpr (has_fast_path<Policy, Functor, std::remove_cvref_t<Results>...>()) {
        if (try_fast_path(label, policy, functor, results...)) return;
      }
      Kokkos::parallel_reduce(label, policy, functor, std::forward<Results>(results)...);
    }
  }

  template <PolicyOrCount Policy, class Functor, class... Results>
  void operator()(const Policy& policy, const Functor& functor, Results&&... results) const {
    (*this)(std::string(), policy, functor, std::forward<Results>(results)...);
  }
};

}  // namespace detail::reduction

/// Kokkos::parallel_reduce, with the same arguments and the same meaning. It is faster over a RangePolicy or
/// an MDRangePolicy, and hands Kokkos whatever it cannot speed up. An object, so that Kokkos' own unqualified
/// calls never find it.
inline constexpr detail::reduction::ParallelReduce parallel_reduce{};

}  // namespace stiva
