// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/arguments/view_checks.hpp>
#include <stiva/detail/scatter/reproducible.hpp>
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

inline constexpr const char* scatter_add_name = "stiva::scatter_add";

template <class Exec, class Out>
auto destination_for(const Exec& exec, const Out& out) {
  using T = typename Out::value_type;
  static_assert(!std::is_const_v<T> && !std::is_same_v<T, bool> && (std::is_arithmetic_v<T> || is_complex<T>),
                "stiva::scatter_add: the output must hold integers, floats, doubles or Kokkos::complex, "
                "and not be const");
  check_reachable(scatter_add_name, exec, out);
  constexpr int rank = DynRankViewKind<Out> ? -1 : static_cast<int>(PlainView<Out>::rank());
  Destination<T, Add, rank> destination{{out.data(), shape_of(out)}};
  for (int d = 0; d < destination.shape.rank; ++d) destination.begin[d] = begin_of(out, d);
  return destination;
}

template <class First, class... Rest>
void check_apart(const First& first, const Rest&... rest) {
  (check_outputs_apart(scatter_add_name, first.label(), array_of(first), rest.label(), array_of(rest)), ...);
  if constexpr (sizeof...(Rest) > 1) check_apart(rest...);
}

template <bool Skips, bool Repeats, class Policy, class Functor, class First, class... Rest>
void add_into(const std::string& label, const Policy& policy, const Functor& functor, const First& first,
              const Rest&... rest) {
  static_assert(
      requires { box_of(policy); },
      "stiva::scatter_add: the policy must be a count, a RangePolicy or an MDRangePolicy");
  static_assert((AnyView<First> && ... && AnyView<Rest>),
                "stiva::scatter_add: after the functor come its Views");
  const auto& exec = policy.space();
  if constexpr (sizeof...(Rest) > 0) check_apart(first, rest...);
  const Deposits<typename Policy::work_tag, Functor, std::make_integer_sequence<int, 1 + sizeof...(Rest)>,
                 ElementOf<First>, ElementOf<Rest>...>
      deposits{functor};
  const auto checking_indices = [&](const auto& run) {
    if constexpr (Skips)
      run(NoFaults());
    else
      with_faults(scatter_add_name, label, first.data(), exec, run);
  };
  if constexpr (Repeats &&
                !(std::is_integral_v<ElementOf<First>> && ... && std::is_integral_v<ElementOf<Rest>>)) {
    scatter_reproducibly(scatter_add_name, label, policy, deposits, checking_indices,
                         destination_for(exec, first), destination_for(exec, rest)...);
  } else {
    // CUDA 12.2 confuses the members of a pack that a generic lambda captures.
    const std::tuple outputs{destination_for(exec, first), destination_for(exec, rest)...};
    checking_indices([&](const auto& reporter) {
      std::apply([&](const auto&... each) { scatter(label, policy, deposits, reporter, each...); }, outputs);
    });
  }
}

/// Reads the options in front of the functor.
template <bool Skips, bool Repeats, class Policy, class Next, class... Rest>
void scatter_add(const std::string& label, const Policy& policy, const Next& next, const Rest&... rest) {
  if constexpr (std::is_same_v<Next, SkipOutOfRange>) {
    scattering::scatter_add<true, Repeats>(label, policy, rest...);
  } else if constexpr (std::is_same_v<Next, Reproducible>) {
    scattering::scatter_add<Skips, true>(label, policy, rest...);
  } else if constexpr (!Kokkos::is_execution_policy<Policy>::value) {
    using Exec = typename decltype(default_space_for<Next, 0>())::type;
    add_into<Skips, Repeats>(label, Range<Exec>(0, policy), next, rest...);
  } else {
    add_into<Skips, Repeats>(label, policy, next, rest...);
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
