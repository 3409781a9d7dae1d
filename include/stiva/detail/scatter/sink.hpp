// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/compiler.hpp>
#include <stiva/detail/launch/faults.hpp>
#include <stiva/detail/layout/shape.hpp>
#include <stiva/detail/scatter/outbox.hpp>

// The way of a value from the functor to the output. A Sink checks its indices and combines it with the value
// that it holds back; a Route then sends it to a private copy, an Outbox or an atomic.

namespace stiva::detail::scattering {

// Two ways to combine values. For both, zero changes nothing.

struct Add {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void apply(T& to, const T& value) {
    to = static_cast<T>(to + value);
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void apply_atomically(T& to, const T& value) {
    if constexpr (is_complex<T>) {
      apply_atomically(to.real(), value.real());
      apply_atomically(to.imag(), value.imag());
    } else {
      Kokkos::atomic_add(&to, value);
    }
  }
};

/// For unsigned integers.
struct Greatest {
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void apply(T& to, const T& value) {
    to = value > to ? value : to;
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void apply_atomically(T& to, const T& value) {
    // Few values are a new greatest, and a load is faster than an atomic.
    if (value > load_relaxed(&to)) Kokkos::atomic_max(&to, value);
  }
};

template <class T>
struct Output {
  T* data;
  Shape shape;
  std::int64_t begin[max_rank] = {};  ///< the lowest indices
};

/// An output, and how values combine in it. Rank is -1 where the View's type does not tell it.
template <class T, class Combine, int Rank>
struct Destination : Output<T> {
  using Element = T;
  using Combiner = Combine;

  int width = 1;  ///< the elements that each index has

  KOKKOS_FORCEINLINE_FUNCTION int rank() const { return Rank < 0 ? this->shape.rank : Rank; }
  /// A private copy covers the gaps between the elements too, which stay zero and so are never added.
  std::int64_t span() const { return is_empty(this->shape) ? 0 : last_offset(this->shape) + width; }
};

/// A thread holds back the last value of each of its first calls for an index, in case the next index goes to
/// the same place. Eight covers the corners of a cell.
inline constexpr int held_count = 8;
template <class T>
using Held = Deposit<T>[held_count];

/// Where one thread's values go. Element `offset` of the output is cells[offset * pitch].
template <class T, class Combine>
struct Route {
  const Output<T>& output;
  int rank;
  T* cells;
  int pitch;
  bool is_private;
  Outbox<T, Combine>* outbox = nullptr;
  Wide<T>* wide_cells = nullptr;  ///< instead of `cells`, on a CPU
  /// An index that was out of range. Reporting it only after the loop saves registers in the loop.
  int bad_dimension = -1;
  std::int64_t bad_index = 0;
  int bad_int_index = 0;  ///< instead, for an int, which takes one register less

  template <class Reporter>
  KOKKOS_FORCEINLINE_FUNCTION void report_bad_index(const Reporter& faults) const {
    if (bad_dimension < 0) return;
    const std::int64_t begin = output.begin[bad_dimension];
    faults.report(Fault::outside(bad_index + bad_int_index, begin, begin + output.shape.extent[bad_dimension],
                                 bad_dimension));
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_privately(std::int64_t offset, const T& value) const {
    KOKKOS_IF_ON_HOST((if (cells == nullptr) return Combine::apply(wide_cells[offset], Wide<T>(value));))
    Combine::apply(cells[offset * pitch], value);
  }
  KOKKOS_FORCEINLINE_FUNCTION void send(const Deposit<T>& deposit) const {
    if (deposit.offset < 0) return;
    KOKKOS_IF_ON_HOST((if (outbox != nullptr) return outbox->push(deposit);))
    Combine::apply_atomically(cells[deposit.offset * pitch], deposit.value);
  }
  KOKKOS_FORCEINLINE_FUNCTION void send(const Held<T>& held) const {
    STIVA_DETAIL_UNROLL
    for (const Deposit<T>& deposit : held) send(deposit);
  }
};

/// Takes the values of one index. The held values are outside it, so that a compiler can fold `calls_` to
/// constants and then keep them in registers.
template <class T, class Combine>
class Sink {
 public:
  KOKKOS_FORCEINLINE_FUNCTION Sink(Route<T, Combine>& route, Held<T>& held) : route_(route), held_(held) {}

  /// The offset for add(i, j, ..., value), or -1 for a bad index, which the Route notes.
  template <class... Arguments>
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t locate(const Arguments&... arguments) {
    if (static_cast<int>(sizeof...(Arguments)) != route_.rank + 1)
      stop_program("stiva::Scatter::add takes an index for each dimension of the output, and then a value");
    return offset_from<0>(0, arguments...);
  }

  /// A negative offset adds nothing.
  KOKKOS_FORCEINLINE_FUNCTION friend void add_at(Sink& sink, std::int64_t offset, const T& value) {
    Deposit<T>& slot = sink.held_[sink.calls_++ % held_count];
    if (sink.route_.is_private) {
      if (offset >= 0) sink.route_.add_privately(offset, value);
    } else if (slot.offset == offset) {
      Combine::apply(slot.value, value);
    } else {
      sink.route_.send(slot);
      slot = {offset, value};
    }
  }

 private:
  template <int Dimension, class Index, class Next, class... Rest>
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t offset_from(std::int64_t offset, const Index& index,
                                                       const Next& next, const Rest&... rest) {
    static_assert(!std::is_floating_point_v<Index>, "stiva::Scatter::add: indices must be integers");
    const Output<T>& output = route_.output;
    const auto wide = static_cast<std::int64_t>(index);
    const auto place = static_cast<std::uint64_t>(wide) - static_cast<std::uint64_t>(output.begin[Dimension]);
    // An early return would make a GPU load the value only after the index has come.
    if (place >= static_cast<std::uint64_t>(output.shape.extent[Dimension])) {
      route_.bad_dimension = Dimension;
      constexpr bool is_int = std::is_same_v<Index, int>;
      route_.bad_index = is_int ? 0 : wide;
      route_.bad_int_index = is_int ? static_cast<int>(wide) : 0;
      offset = -1;
    } else if (offset >= 0) {
      offset += static_cast<std::int64_t>(place) * output.shape.stride[Dimension];
    }
    return offset_from<Dimension + 1>(offset, next, rest...);
  }

  template <int Dimension, class Value>
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t offset_from(std::int64_t offset, const Value& /*value*/) {
    return offset;
  }

  Route<T, Combine>& route_;
  Held<T>& held_;
  unsigned calls_ = 0;
};

}  // namespace stiva::detail::scattering
