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
/// Asks scatter_add for the same bits in any order of indices, with the fixed-point sums and the workspace of
/// stiva::by_key.
///
/// Unless every output holds integers, the functor is called twice for each index. It must add the same
/// values both times, and should change nothing else. A value that has outgrown its element's scale by the
/// second call is reported like an index out of range. An output in which two indices name one element, as
/// with a stride of 0, throws std::invalid_argument.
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
/// RangePolicy or an MDRangePolicy, with a Scatter for each output. It adds to what the outputs hold, and
/// does not wait.
///
/// An output is a View, OffsetView or DynRankView of integers, float, double or Kokkos::complex. The functor
/// must not read it, and no other kernel may use it meanwhile. Outputs may differ in rank and value type, but
/// throw std::invalid_argument if they share elements.
///
/// For an index that is out of range a host instance throws std::invalid_argument, and a device stops the
/// program. The wrong number of indices stops the program on both.
///
/// A CPU adds floats in double precision, and rounds each element's total at the end, unless the output has
/// more than about 8 million floats or more than four elements for each index. There, as with a GPU's
/// atomics, consecutive values for one element are combined first, and the rest are added in float.
///
/// stiva::skip_out_of_range and stiva::reproducible may come before the functor. Without the second, rounding
/// may differ between runs.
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
