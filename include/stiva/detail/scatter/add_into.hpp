// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/arguments/view_checks.hpp>
#include <stiva/detail/scatter/reproducible.hpp>

// Checks the arguments of scatter_add, strips its Views down to pointers and shapes, and runs it.

namespace stiva::detail::scattering {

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

template <bool SkipsOutOfRange, bool IsReproducible, class Policy, class Functor, class First, class... Rest>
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
    if constexpr (SkipsOutOfRange)
      run(NoFaults());
    else
      with_faults(scatter_add_name, label, first.data(), exec, run);
  };
  if constexpr (IsReproducible &&
                !(std::is_integral_v<ElementOf<First>> && ... && std::is_integral_v<ElementOf<Rest>>)) {
    // Each index gets a sum of its own, and those are added to the output without atomics.
    for (const Array& output : {array_of(first), array_of(rest)...}) {
      if (!is_empty(output.shape)) check_no_overlap(scatter_add_name, nullptr, output);
    }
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

}  // namespace stiva::detail::scattering
