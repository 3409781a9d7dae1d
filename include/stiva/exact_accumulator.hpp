// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <concepts>
#include <cstdint>

#include <Kokkos_Core.hpp>

#include <stiva/detail/exact/rounding.hpp>
#include <stiva/detail/exact/terms.hpp>
#include <stiva/detail/exact/total.hpp>

namespace stiva {

namespace detail::exact {
struct Access;

template <class T>
concept Addend = Real<T> || (std::integral<T> && sizeof(T) <= sizeof(std::uint64_t));
}  // namespace detail::exact

/// A sum with no rounding error, on the host and in kernels. It starts at zero and is trivially copyable.
/// Nothing it does depends on the compiler's floating-point flags or on the rounding mode. One thread at a
/// time may change it.
///
/// It keeps sums up to 2^2140 in magnitude, which is 2^92 times the largest product. A larger one may become
/// infinite and stay so.
class ExactAccumulator {
 public:
  ///@{
  /// Takes a float, a double, an integer of up to 64 bits, or another accumulator.
  template <class T>
  KOKKOS_FUNCTION ExactAccumulator& operator+=(T x) {
    return add(x, false);
  }

  template <class T>
  KOKKOS_FUNCTION ExactAccumulator& operator-=(T x) {
    return add(x, true);
  }

  KOKKOS_FUNCTION ExactAccumulator& operator+=(const ExactAccumulator& other) {
    total_.join(other.total_);
    return *this;
  }
  ///@}

  /// Adds the true product, where `+= x * y` would add a rounded one.
  template <detail::exact::Real X, detail::exact::Real Y>
  KOKKOS_FUNCTION ExactAccumulator& add_product(X x, Y y) {
    detail::exact::add_product(total_, detail::exact::parts_of(x), detail::exact::parts_of(y));
    return *this;
  }

  /// The sum rounded once, to nearest with ties to even. A sum of exactly zero is +0.
  template <detail::exact::Real T = double>
  KOKKOS_FUNCTION T value() const {
    return detail::exact::rounded<T>(total_.words);
  }

 private:
  friend struct detail::exact::Access;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION ExactAccumulator& add(T x, bool negate) {
    static_assert(detail::exact::Addend<T>,
                  "stiva::ExactAccumulator takes float, double and integers of up to 64 bits");
    if constexpr (std::integral<T>) {
      auto term = detail::exact::scaled_integer(x, 0);
      term.is_negative = term.is_negative != negate;
      total_.add(term);
    } else if constexpr (detail::exact::Real<T>) {
      auto parts = detail::exact::parts_of(x);
      parts.is_negative = parts.is_negative != negate;
      detail::exact::add_number(total_, parts);
    }
    return *this;
  }

  detail::exact::Total total_;
};

struct detail::exact::Access {
  static Total& total_of(ExactAccumulator& accumulator) { return accumulator.total_; }
};

/// A reducer for any parallel_reduce, whose functor adds to an ExactAccumulator. `Space` holds the result.
template <class Space = Kokkos::HostSpace>
class ExactSum {
 public:
  ///@{
  /// The interface of Kokkos' own reducers.
  using reducer = ExactSum;
  using value_type = ExactAccumulator;
  using result_view_type = Kokkos::View<value_type, Space>;

  KOKKOS_FUNCTION explicit ExactSum(value_type& result) : result_(&result), references_scalar_(true) {}
  KOKKOS_FUNCTION explicit ExactSum(const result_view_type& result)
      : result_(result), references_scalar_(false) {}

  KOKKOS_FUNCTION void init(value_type& sum) const { sum = value_type(); }
  KOKKOS_FUNCTION void join(value_type& sum, const value_type& other) const { sum += other; }
  KOKKOS_FUNCTION value_type& reference() const { return *result_.data(); }
  KOKKOS_FUNCTION result_view_type view() const { return result_; }
  KOKKOS_FUNCTION bool references_scalar() const { return references_scalar_; }
  ///@}

 private:
  result_view_type result_;
  bool references_scalar_;
};

/// The result's View names the space.
template <class... Properties>
ExactSum(const Kokkos::View<ExactAccumulator, Properties...>&)
    -> ExactSum<typename Kokkos::View<ExactAccumulator, Properties...>::memory_space>;

}  // namespace stiva
