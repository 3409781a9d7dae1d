// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/functor.hpp>
#include <stiva/detail/launch/slots.hpp>
#include <stiva/detail/scatter/key_codes.hpp>
#include <stiva/detail/scatter/sink.hpp>

// Connects a user's functor to the sinks. The functor names one type, Scatter<T>, so that type serves a plain
// scatter and both passes of a reproducible one. After inlining, the compiler keeps only one branch.

namespace stiva::detail::scattering {

/// The first pass of a reproducible scatter counts the values here, and the second may log a fault.
struct PassStatus {
  std::uint64_t value_count;
  FaultLog log;
};

/// The scale of each element of one output, as the first pass found it.
struct Scales {
  const std::uint32_t* of_elements;
  PassStatus* status;
};

template <class T>
class Scatter {
  static constexpr bool is_integer = std::is_integral_v<T>;
  using Code = FloatingSum<T>;

 public:
  /// add(i, j, ..., value).
  template <class... Arguments>
  KOKKOS_FORCEINLINE_FUNCTION void add(const Arguments&... arguments) {
    static_assert(sizeof...(Arguments) >= 1 && sizeof...(Arguments) <= max_rank + 1,
                  "stiva::Scatter::add takes an index for each dimension, and then a value");
    if (sums_ != nullptr) {
      add_at(*sums_, sums_->locate(arguments...), value_in(arguments...));
    } else if (exponents_ != nullptr) {
      find_scale(exponents_->locate(arguments...), value_in(arguments...));
    } else if constexpr (!is_integer) {
      add_words(words_->locate(arguments...), value_in(arguments...));
    }
  }

  Scatter(const Scatter&) = delete;

  // Not for users. These make a plain scatter, a first pass and a second pass.
  KOKKOS_FORCEINLINE_FUNCTION Scatter(Sink<T, Add>& sums, const Scales& /*none*/ = {}) : sums_(&sums) {}
  KOKKOS_FORCEINLINE_FUNCTION Scatter(Sink<std::uint32_t, Greatest>& exponents, unsigned& value_count)
      : exponents_(&exponents), value_count_(&value_count) {}
  template <class Words>
    requires(!is_integer && std::is_same_v<Words, std::uint64_t>)
  KOKKOS_FORCEINLINE_FUNCTION Scatter(Sink<Words, Add>& words, const Scales& scales)
      : words_(&words), scales_(scales) {}

 private:
  template <class First, class... Rest>
  KOKKOS_FORCEINLINE_FUNCTION static T value_in([[maybe_unused]] const First& first, const Rest&... rest) {
    if constexpr (sizeof...(Rest) == 0)
      return convert_value<T>(first);
    else
      return value_in(rest...);
  }

  KOKKOS_FORCEINLINE_FUNCTION void find_scale([[maybe_unused]] std::int64_t offset,
                                              [[maybe_unused]] const T& value) {
    if constexpr (!is_integer) {
      ++*value_count_;
      for (int part = 0; part < Code::scales; ++part)
        add_at(*exponents_, offset < 0 ? -1 : offset + part, Code::scale_of(value, part));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_words(std::int64_t offset, const T& value) {
    if (offset < 0) return;
    const std::int64_t element = offset / Code::words;
    const std::uint32_t* const scale = scales_.of_elements + element * Code::scales;
    // The words have room for twice the scale, in case the passes round differently.
    for (int part = 0; part < Code::scales; ++part) {
      if (scale[part] == 0 || Code::scale_of(value, part) > scale[part] + 1)
        return scales_.status->log.record({Fault::ChangedValue});
    }
    Code{FixedPointFormat(scales_.status->value_count)}.put(element, 0, value, scale, *words_);
  }

  Sink<T, Add>* sums_ = nullptr;
  Sink<std::uint32_t, Greatest>* exponents_ = nullptr;
  unsigned* value_count_ = nullptr;
  Sink<std::uint64_t, Add>* words_ = nullptr;
  Scales scales_ = {};
};

/// A user's functor as `scatter` calls it, with a Scatter for each output.
template <class Tag, class Functor, class Indices, class... T>
struct Deposits;

template <class Tag, class Functor, int... I, class... T>
struct Deposits<Tag, Functor, std::integer_sequence<int, I...>, T...> {
  Functor functor;
  Scales scales[sizeof...(T)] = {};  ///< in the second pass of a reproducible scatter

  template <class Sinks, class... Index>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Sinks& sinks, const Index&... index) const {
    const auto call = [&](Scatter<T>&&... into) { call_with_tag<Tag>(functor, index..., into...); };
    if constexpr (std::is_base_of_v<Slot<sizeof...(T), Sink<std::uint64_t, Add>>, Sinks>) {
      // The first pass has one more output, which counts the values.
      unsigned count = 0;
      call(Scatter<T>(pick<I>(sinks), count)...);
      add_at(pick<sizeof...(T)>(sinks), 0, count);
    } else {
      call(Scatter<T>(pick<I>(sinks), scales[I])...);
    }
  }
};

}  // namespace stiva::detail::scattering
