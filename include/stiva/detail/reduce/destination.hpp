// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/mailbox.hpp>
#include <stiva/detail/layout/view_kinds.hpp>
#include <stiva/detail/reduce/numbers.hpp>
#include <stiva/reduce_results.hpp>

namespace stiva::detail::reduction {

template <class Out>
struct Convert {
  using Output = Out;

  template <class Result>
  KOKKOS_FORCEINLINE_FUNCTION Out operator()(const Result& result) const {
    return convert_value<Out>(result);
  }
};

/// Turns a flat index into the View's own, one for each dimension.
template <class T, std::size_t Rank>
struct Unflatten {
  using Output = Extremum<T, Rank>;

  std::int64_t begin[Rank] = {};
  std::int64_t extent[Rank] = {};

  template <class View>
  explicit Unflatten(const View& view) {
    for (std::size_t d = 0; d < Rank; ++d) {
      begin[d] = begin_of(view, static_cast<int>(d));
      extent[d] = static_cast<std::int64_t>(view.extent(d));
    }
  }

  KOKKOS_FUNCTION Output operator()(const Extremum<T>& flat) const {
    Output output{flat.value, {}};
    std::int64_t left = flat.index;
    if constexpr (Rank == 1) {
      output.index = left < 0 ? -1 : begin[0] + left;
    } else {
      for (std::size_t d = Rank; d-- > 0;) {
        output.index[d] = left < 0 ? -1 : begin[d] + left % extent[d];
        if (left > 0) left /= extent[d];
      }
    }
    return output;
  }
};

/// Where a single result goes: to `target`, or else to the host. One kernel serves both.
template <class Converter>
struct Destination {
  using Output = typename Converter::Output;

  Output* target = nullptr;
  Mailbox<Output> mailbox;
  Converter convert;

  template <class Result>
  KOKKOS_FORCEINLINE_FUNCTION void put(const Result& result) const {
    const Output output = convert(result);
    if (target != nullptr) {
      *target = output;
    } else {
      mailbox.post(output);
    }
  }
};

}  // namespace stiva::detail::reduction
