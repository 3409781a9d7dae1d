// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/layout/sequence.hpp>
#include <stiva/detail/layout/value_types.hpp>
#include <stiva/detail/scatter/fixed_point.hpp>
#include <stiva/detail/scatter/sink.hpp>

// A code turns the values of a reduction by key into 64-bit words, whose sum or maximum does not depend on
// their order. A code has:
//
//   Combine, words, Scale, scales        per key; a first pass finds the greatest of each scale
//   scale_of(x, part)
//   put(key, index, x, scales, sink)     adds the words of one value
//   result(words, scales)                from those of one key
//
// The last word of a minimum or maximum is 0 only for an empty key, if its output needs to know.

namespace stiva::detail::scattering {

/// The sum of `Term()(x, key)`. It wraps round.
template <class Total, class Term>
struct IntegerSum {
  using Combine = Add;
  using Scale = std::uint32_t;
  static constexpr int words = 1, scales = 0;

  template <class T, class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void put(std::int64_t key, std::int64_t /*index*/, const T& x,
                                       const Scale* /*scales*/, Sink& sink) const {
    add_at(sink, key, static_cast<std::uint64_t>(Term()(x, key)));
  }
  KOKKOS_FORCEINLINE_FUNCTION Total result(const std::uint64_t* word, const Scale* /*scales*/) const {
    return static_cast<Total>(*word);
  }
};

template <class Total>
struct FloatingSum {
  using Combine = Add;
  using Scale = std::uint32_t;
  static constexpr int scales = is_complex<Total> ? 2 : 1, words = 2 * scales;

  FixedPointFormat format;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static double part_of(const T& x, [[maybe_unused]] int part) {
    if constexpr (is_complex<T>)
      return part == 0 ? x.real() : x.imag();
    else
      return convert_value<double>(x);
  }
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static Scale scale_of(const T& x, int part) {
    return FixedPointFormat::exponent_of(part_of(x, part));
  }

  template <class T, class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void put(std::int64_t key, std::int64_t /*index*/, const T& x,
                                       const Scale* scale, Sink& sink) const {
    for (int part = 0; part < scales; ++part) {
      const FixedPoint term = format.encode(part_of(x, part), scale[part]);
      add_at(sink, key * words + 2 * part, term.high);
      add_at(sink, key * words + 2 * part + 1, term.low);
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION Total result(const std::uint64_t* word, const Scale* scale) const {
    const double real = format.decode({word[0], word[1]}, scale[0]);
    if constexpr (is_complex<Total>) {
      using Real = typename Total::value_type;
      return {static_cast<Real>(real), static_cast<Real>(format.decode({word[2], word[3]}, scale[1]))};
    } else {
      return static_cast<Total>(real);
    }
  }
};

/// The further a value lies towards the end, the greater its word. NaN has the greatest, and an empty key 0.
/// Integers of 64 bits need every word, so to tell an empty key they mark the others in a second.
template <class Value, bool IsLeast, bool TellsEmpty>
struct Extreme {
  using Combine = Greatest;
  using Scale = std::uint32_t;
  static constexpr int words = TellsEmpty && std::is_integral_v<Value> && sizeof(Value) == 8 ? 2 : 1,
                       scales = 0;
  static constexpr std::uint64_t bias =
      std::is_signed_v<Value> || sizeof(Value) < 8 ? std::uint64_t{1} << 63 : 0;
  static constexpr std::uint64_t sign = std::uint64_t{1} << 63, flip = IsLeast ? ~std::uint64_t{0} : 0;

  Value empty;

  KOKKOS_FORCEINLINE_FUNCTION static std::uint64_t word_of(Value value) {
    if constexpr (std::is_integral_v<Value>) {
      return static_cast<std::uint64_t>(value) ^ bias ^ flip;
    } else {
      if (value != value) return ~std::uint64_t{0};
      const auto bits = Kokkos::bit_cast<std::uint64_t>(static_cast<double>(value));
      return ((bits & sign) != 0 ? ~bits : bits | sign) ^ flip;
    }
  }

  template <class T, class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void put(std::int64_t key, std::int64_t /*index*/, const T& x,
                                       const Scale* /*scales*/, Sink& sink) const {
    add_at(sink, key * words, word_of(convert_value<Value>(x)));
    if constexpr (words == 2) add_at(sink, key * words + 1, 1);
  }
  KOKKOS_FORCEINLINE_FUNCTION Value result(const std::uint64_t* word, const Scale* /*scales*/) const {
    if (*word == 0) return empty;
    const std::uint64_t rank = *word ^ flip;
    if constexpr (std::is_integral_v<Value>)
      return static_cast<Value>(rank ^ bias);
    else
      return static_cast<Value>(Kokkos::bit_cast<double>((rank & sign) != 0 ? rank ^ sign : ~rank));
  }
};

/// The first pass finds each key's least or greatest value, and the second the lowest index that has it.
/// `Result` has that value and that index.
template <class Result, class Value, bool IsLeast>
struct FirstExtreme {
  using T = decltype(Result::value);
  using Combine = Greatest;
  using Scale = std::uint64_t;
  static constexpr int words = 1, scales = 1;

  Sequence<T> values;
  Result empty;

  KOKKOS_FORCEINLINE_FUNCTION static Scale scale_of(const T& x, int /*part*/) {
    const auto value = convert_value<Value>(x);
    return Extreme<Value, IsLeast, false>::word_of(value == Value() ? Value() : value);  // -0 ties with 0
  }
  template <class Sink>
  KOKKOS_FORCEINLINE_FUNCTION void put(std::int64_t key, std::int64_t index, const T& x, const Scale* extreme,
                                       Sink& sink) const {
    if (scale_of(x, 0) == *extreme) add_at(sink, key, static_cast<std::uint64_t>(values.size - index));
  }
  KOKKOS_FORCEINLINE_FUNCTION Result result(const std::uint64_t* word, const Scale* /*extreme*/) const {
    const std::int64_t index = values.size - static_cast<std::int64_t>(*word);
    return *word == 0 ? empty : Result{values[index], index};
  }
};

}  // namespace stiva::detail::scattering
