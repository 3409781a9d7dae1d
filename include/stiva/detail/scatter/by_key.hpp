// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <Kokkos_Core.hpp>

#include <stiva/detail/arguments/view_checks.hpp>
#include <stiva/detail/layout/sequence.hpp>
#include <stiva/detail/scatter/engine.hpp>
#include <stiva/detail/scatter/key_codes.hpp>

// Reductions by key: scatters of a code's words into workspace, and then their results.

namespace stiva::detail::scattering {

/// The number of ranges to split the keys into, so that the atomics on one range find its words in the cache.
/// `bytes` is the size of all the words.
STIVA_API int key_passes(const Machine& machine, std::size_t bytes);

template <class T, class Key>
struct KeyedValues {
  Sequence<T> values;
  Sequence<Key> keys;
  std::int64_t key_count;

  KOKKOS_FORCEINLINE_FUNCTION bool is_inside(std::int64_t key) const {
    return static_cast<std::uint64_t>(key) < static_cast<std::uint64_t>(key_count);
  }
};

template <class Code, class T, class Key>
struct FindScales : KeyedValues<T, Key> {
  template <class Sinks>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Sinks& sinks, std::int64_t i) const {
    const auto key = static_cast<std::int64_t>(this->keys[i]);
    const T x = this->values[i];
    for (int part = 0; part < Code::scales; ++part)
      add_at(pick<0>(sinks), this->is_inside(key) ? key * Code::scales + part : -1, Code::scale_of(x, part));
  }
};

template <class Code, class T, class Key>
struct PutWords : KeyedValues<T, Key> {
  Code code;
  const typename Code::Scale* scales;
  FaultLog* log;                            ///< null if keys out of range are skipped
  std::int64_t first_key = 0, end_key = 0;  ///< of this pass over the words

  template <class Sinks>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Sinks& sinks, std::int64_t i) const {
    const auto key = static_cast<std::int64_t>(this->keys[i]);
    if (!this->is_inside(key)) {
      if (log != nullptr) log->record({Fault::Index, {key}});
    } else if (key >= first_key && key < end_key) {
      code.put(key, i, this->values[i], scales + key * Code::scales, pick<0>(sinks));
    }
  }
};

template <class Code, class Convert>
struct StoreResults {
  Code code;
  Convert convert;
  const std::uint64_t* words;
  const typename Code::Scale* scales;
  Sequence<typename Convert::Output> out;
  const FaultLog* bad_key;  ///< reported here, as the scatters are faster if they cannot stop
  Faults faults;

  KOKKOS_FUNCTION void operator()(std::int64_t key) const {
    if (bad_key->has_fault != 0 && key == 0)
      faults.report(Fault::outside(bad_key->fault.numbers[0], 0, out.size, 0));
    if (bad_key->has_fault != 0 || key == out.size) return;
    const std::uint64_t* const word = words + key * Code::words;
    const auto result = static_cast<typename Convert::Result>(code.result(word, scales + key * Code::scales));
    out[key] = convert.one(result, word[Code::words - 1] != 0, faults);
  }
};

/// The Views have passed check_grouping. `convert` turns a key's result into an element of the output.
template <class Exec, class Code, class Convert, class View, class KeyView, class OutView>
void reduce_by_key(const char* function, const Exec& exec, const Machine& machine, const Code& code,
                   const Convert& convert, const View& view, const KeyView& keys, bool skips_out_of_range,
                   const OutView& out) {
  using T = ElementOf<View>;
  using Key = ElementOf<KeyView>;
  using Scale = typename Code::Scale;
  static_assert(sizeof(T) <= (is_complex<T> ? 16 : 8),
                "stiva reductions: by_key takes nothing wider than double");
  check_same_extents(function, view, keys);
  const auto key_count = static_cast<std::int64_t>(out.extent(0));
  const KeyedValues<T, Key> input{sequence_of(view), sequence_of(keys), key_count};
  if (requires { code.format; } && input.values.size > FixedPointFormat::max_count)
    refuse(function,
           "by_key adds fewer than 2^35 floating-point values, and was given " + describe_view(view));

  Workspace<Exec> workspace(exec);
  const std::int64_t slots = std::max<std::int64_t>(key_count, 1);
  const std::int64_t scale_bytes = slots * Code::scales * std::int64_t{sizeof(Scale)};
  const std::int64_t length = slots * Code::words + divide_up(scale_bytes, sizeof(std::uint64_t));
  auto* const words =
      cleared_words("stiva::by_key", exec, workspace, length + sizeof(FaultLog) / sizeof(std::uint64_t));
  auto* const scales = reinterpret_cast<Scale*>(words + slots * Code::words);
  auto* const log = reinterpret_cast<FaultLog*>(words + length);

  const Range<Exec> all(exec, 0, input.values.size);
  if constexpr (Code::scales > 0) {
    scatter(function, all, FindScales<Code, T, Key>{input}, NoFaults(),
            Destination<Scale, Greatest, 1>{{scales, {1, {key_count * Code::scales}, {1}}}});
  }
  PutWords<Code, T, Key> put{input, code, scales, skips_out_of_range ? nullptr : log};
  const std::int64_t step = divide_up(slots, key_passes(machine, length * sizeof(std::uint64_t)));
  for (; put.first_key < slots; put.first_key += step) {
    put.end_key = std::min(put.first_key + step, key_count);
    scatter(
        function, all, put, NoFaults(),
        Destination<std::uint64_t, typename Code::Combine, 1>{{words, {1, {key_count * Code::words}, {1}}}});
  }
  with_faults(function, out.label(), out.data(), exec, [&](const Faults& faults) {
    Kokkos::parallel_for(
        function, Range<Exec>(exec, 0, slots),
        StoreResults<Code, Convert>{code, convert, words, scales, sequence_of(out), log, faults});
  });
}

}  // namespace stiva::detail::scattering
