// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <tuple>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/box.hpp>
#include <stiva/detail/launch/slots.hpp>
#include <stiva/detail/scatter/sink.hpp>

namespace stiva::detail::scattering {

/// A functor over a Box, and the outputs that it adds to.
template <class Box, class Functor, class Reporter, class... Destinations>
struct ScatterJob {
  using Indices = std::make_integer_sequence<int, sizeof...(Destinations)>;
  template <int I>
  using Element = typename std::tuple_element_t<I, std::tuple<Destinations...>>::Element;
  template <int I>
  using Combiner = typename std::tuple_element_t<I, std::tuple<Destinations...>>::Combiner;
  using Routes = Slots<Route<typename Destinations::Element, typename Destinations::Combiner>...>;
  using AllHeld = Slots<Held<typename Destinations::Element>...>;
  using Sinks = Slots<Sink<typename Destinations::Element, typename Destinations::Combiner>...>;

  Box box;
  Slots<Destinations...> outputs;
  Functor functor;
  Reporter faults;

  KOKKOS_FORCEINLINE_FUNCTION void visit(std::int64_t flat_index, Routes& routes, AllHeld& held) const {
    std::int64_t point[Box::rank];
    box.locate(flat_index, point);
    Sinks sinks = sinks_for(routes, held, Indices());
    Box::add(*this, sinks, point);
  }
  template <class... Index>
  KOKKOS_FORCEINLINE_FUNCTION void add(Sinks& sinks, const Index&... index) const {
    functor(sinks, index...);
  }

  template <int... I>
  KOKKOS_FORCEINLINE_FUNCTION static Sinks sinks_for(Routes& routes, AllHeld& held,
                                                     std::integer_sequence<int, I...> /*outputs*/) {
    return {{{pick<I>(routes), pick<I>(held)}}...};
  }
};

}  // namespace stiva::detail::scattering
