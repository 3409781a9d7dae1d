// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include <stiva/detail/launch/box.hpp>
#include <stiva/detail/launch/functor.hpp>
#include <stiva/detail/scatter/sink.hpp>

namespace stiva::detail::scattering {

/// A functor over a Box, and the output that it adds to. Rank is -1 where the type does not tell it.
template <class T, class Combine, int Rank, class Box, class Tag, class Functor>
struct ScatterJob {
  using Element = T;
  using Combiner = Combine;
  using Value = Sink<T, Combine>;  ///< what Box::add passes on

  Box box;
  Output<T> output;
  Functor functor;

  KOKKOS_FORCEINLINE_FUNCTION int rank() const { return Rank < 0 ? output.shape.rank : Rank; }
  /// A private copy covers the gaps between the elements too, which stay zero and so are never added.
  std::int64_t span() const { return is_empty(output.shape) ? 0 : last_offset(output.shape) + 1; }

  KOKKOS_FORCEINLINE_FUNCTION void visit(std::int64_t flat_index, const Route<T, Combine>& route,
                                         Held<T>& held) const {
    std::int64_t point[Box::rank];
    box.locate(flat_index, point);
    Value sink(route, held);
    Box::add(*this, sink, point);
  }
  template <class... Index>
  KOKKOS_FORCEINLINE_FUNCTION void add(Value& sink, const Index&... index) const {
    call_with_tag<Tag>(functor, index..., sink);
  }
};

}  // namespace stiva::detail::scattering
