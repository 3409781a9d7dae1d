// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <string>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/scatter/add_into.hpp>
#include <stiva/reduce_results.hpp>

namespace stiva {

/// What scatter_add gives its functor for each output. `add(i, j, ..., value)` adds to that element.
template <class T>
using Scatter = detail::scattering::Scatter<T>;

/// The type of stiva::reproducible.
struct Reproducible {};
/// Asks scatter_add for the same bits in any order of indices. The functor may then be called twice.
inline constexpr Reproducible reproducible{};

namespace detail::scattering {

/// Reads the options in front of the functor.
template <bool SkipsOutOfRange, bool IsReproducible, class Policy, class Next, class... Rest>
void scatter_add(const std::string& label, const Policy& policy, const Next& next, const Rest&... rest) {
  if constexpr (std::is_same_v<Next, SkipOutOfRange>) {
    scattering::scatter_add<true, IsReproducible>(label, policy, rest...);
  } else if constexpr (std::is_same_v<Next, Reproducible>) {
    scattering::scatter_add<SkipsOutOfRange, true>(label, policy, rest...);
  } else if constexpr (!Kokkos::is_execution_policy<Policy>::value) {
    using Exec = typename decltype(default_space_for<Next, 0>())::type;
    add_into<SkipsOutOfRange, IsReproducible>(label, Range<Exec>(0, policy), next, rest...);
  } else {
    add_into<SkipsOutOfRange, IsReproducible>(label, policy, next, rest...);
  }
}

}  // namespace detail::scattering

/// scatter_add(label, policy, functor, outputs...) calls `functor(indices..., into...)` over a count, a
/// RangePolicy or an MDRangePolicy, and adds to each output what the functor gives to its Scatter. It does
/// not wait. For an index that is out of range a host instance throws std::invalid_argument, and a device
/// stops the program.
///
/// `skip_out_of_range` and `reproducible` may come before the functor. Without the second, rounding may
/// differ between runs; with it, the functor is called twice for each index, and must add the same values
/// both times.
template <detail::PolicyOrCount Policy, class... Rest>
  requires(sizeof...(Rest) >= 2)
void scatter_add(const std::string& label, const Policy& policy, const Rest&... rest) {
  detail::scattering::scatter_add<false, false>(label, policy, rest...);
}

/// With no label.
template <detail::PolicyOrCount Policy, class... Rest>
void scatter_add(const Policy& policy, const Rest&... rest) {
  stiva::scatter_add(detail::scattering::scatter_add_name, policy, rest...);
}

}  // namespace stiva
