// SPDX-License-Identifier: Apache-2.0

// A block of numbers usually spans few binary places. One pass finds which; a second cuts each number into
// 52-bit slices at fixed places and adds the slices as integers. Blocks that span too much, or come near
// subnormals or overflow, are refused before any arithmetic, so flush-to-zero changes nothing.

#include "exact/slices.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "exact/strict_math.hpp"

// Such a function takes on the instruction set of its caller.
#define STIVA_INLINE_IN_TARGET __attribute__((always_inline)) inline

namespace stiva::detail::exact {
namespace {

template <class T, int Count>
struct VectorOf {
  // NOLINTNEXTLINE(modernize-use-using): an alias would drop the attribute
  typedef T type __attribute__((vector_size(Count * sizeof(T))));
};
template <class T, int Count>
using Vector = typename VectorOf<T, Count>::type;

constexpr int slice_bits = 52;
static_assert(Block<double>::max_size <= 2048, "the slices of a block must add up within 63 bits");

/// Numbers of magnitude at most 2^top that are multiples of 2^bottom.
struct Places {
  int top, bottom;
};

struct Scan {
  Places places;
  bool is_all_zero;  ///< to be trusted only if `is_ordinary`
  bool is_ordinary;  ///< no subnormal, infinity or NaN
};

/// `Width` is the number of doubles in a vector, here and below.
template <int Width, Real T>
STIVA_INLINE_IN_TARGET Scan scan(const T* x, int size) {
  using F = Format<T>;
  constexpr int count = Width * sizeof(double) / sizeof(T);
  using Numbers = Vector<typename F::Bits, count>;
  // Only the upper half of a double matters, and more processors compare halves than wholes. They have the
  // signed type of a comparison, because nvcc 12.2 refuses ?: on any other vector.
  using Halves = decltype(Vector<std::int32_t, 2 * Width>{} < 0);
  Halves largest = {};
  Halves smallest = largest + std::numeric_limits<std::int32_t>::max();
  for (int i = 0; i < size; i += count) {
    Numbers magnitudes;
    std::memcpy(&magnitudes, x + i, sizeof magnitudes);
    magnitudes &= ~F::sign;
    const auto at = reinterpret_cast<Halves>(magnitudes);
    // The magnitude less one, with the sign bit flipped: only a zero stays positive, and so is not the least.
    const auto just_below = reinterpret_cast<Halves>(magnitudes + (F::sign - 1));
    largest = at > largest ? at : largest;
    smallest = just_below < smallest ? just_below : smallest;
  }
  typename F::Bits high = 0;
  typename F::Bits low = ~high;
  for (int lane = 0; lane < count; ++lane) {
    high = std::max<typename F::Bits>(high, reinterpret_cast<Numbers>(largest)[lane]);
    low = std::min<typename F::Bits>(low, reinterpret_cast<Numbers>(smallest)[lane] ^ F::sign);
  }
  const int high_exponent = static_cast<int>(high >> (F::precision - 1)) - F::max_exponent;
  const int low_exponent = static_cast<int>(low >> (F::precision - 1)) - F::max_exponent;
  return {{high_exponent + 1, low_exponent - (F::precision - 1)},
          high == 0,
          high_exponent <= F::max_exponent && low_exponent >= F::min_exponent};
}

/// Keeps memory busy while this block is worked on. The address need not be valid.
template <Real T>
STIVA_INLINE_IN_TARGET void prefetch_ahead_of(const T* x) {
  constexpr int bytes_ahead = 8192, for_reading = 0, into_second_level = 2;
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(x) + bytes_ahead),
                     for_reading, into_second_level);
}

/// The product of two floats is a double; that of two doubles is a rounded product and its error.
enum class Part { Number, Product, ProductError };

template <int Width, Real T>
STIVA_INLINE_IN_TARGET void load(Vector<double, Width>& values, const T* from) {
  if constexpr (std::is_same_v<T, double>) {
    std::memcpy(&values, from, sizeof values);
  } else {
    for (int lane = 0; lane < Width; ++lane) values[lane] = from[lane];
  }
}

template <int Width, Part What, Real T>
STIVA_INLINE_IN_TARGET void load_part(Vector<double, Width>& part, const Block<T>& block, int first) {
  Vector<double, Width> x = {}, y = {};
  load<Width>(x, block.x + first);
  if constexpr (What == Part::Number) {
    part = x;
  } else {
    load<Width>(y, block.y + first);
    part = x * y;
    if constexpr (What == Part::ProductError) {
      const auto product = part;
      for (int lane = 0; lane < Width; ++lane) part[lane] = __builtin_fma(x[lane], y[lane], -product[lane]);
    }
  }
}

template <int Width, Part What, int Count, Real T>
STIVA_INLINE_IN_TARGET void add_slices(const Block<T> block, int bottom, Slices& sum) {
  using Integers = Vector<std::uint64_t, Width>;
  // Adding 1.5 * 2^52 units rounds a number to whole units, and leaves their count in the sum's low bits.
  double offsets[Count];
  for (int slice = 0; slice < Count; ++slice) {
    const std::uint64_t field = bottom + (slice + 1) * slice_bits + Format<double>::max_exponent;
    offsets[slice] = std::bit_cast<double>((2 * field + 1) << (slice_bits - 1));
  }
  Integers sums[Count] = {};
  constexpr int cache_line = 8;
  for (int line = 0; line < block.size; line += cache_line) {
    prefetch_ahead_of((What == Part::ProductError ? block.y : block.x) + line);
    if (What == Part::Product && std::is_same_v<T, float>) prefetch_ahead_of(block.y + line);
    for (int first = 0; first < cache_line; first += Width) {
      Vector<double, Width> rest;
      load_part<Width, What>(rest, block, line + first);
      for (int slice = Count - 1; slice >= 0; --slice) {
        const auto shifted = rest + offsets[slice];
        sums[slice] += reinterpret_cast<Integers>(shifted);
        rest -= shifted - offsets[slice];
      }
    }
  }
  for (int slice = 0; slice < Count; ++slice) {
    std::uint64_t units = 0 - block.size * std::bit_cast<std::uint64_t>(offsets[slice]);
    for (int lane = 0; lane < Width; ++lane) units += sums[slice][lane];
    sum.items[sum.count++] = {static_cast<std::int64_t>(units), bottom + slice * slice_bits};
  }
}

template <int Width, Part What, Real T>
STIVA_INLINE_IN_TARGET void add_part(const Block<T>& block, Places places, Slices& sum) {
  const int span = places.top - places.bottom;
  if (span < 2 * slice_bits) return add_slices<Width, What, 2>(block, places.bottom, sum);
  if (span < 3 * slice_bits) return add_slices<Width, What, 3>(block, places.bottom, sum);
  if (span < 5 * slice_bits) return add_slices<Width, What, 5>(block, places.bottom, sum);
  add_slices<Width, What, Slices::max_per_number>(block, places.bottom, sum);
}

bool can_slice(Places places) {
  constexpr int max_span = Slices::max_per_number * slice_bits;
  return places.top - places.bottom < max_span && places.bottom >= Format<double>::min_exponent &&
         places.bottom + max_span < Format<double>::max_exponent;
}

template <int Width, bool HasFma, Real T>
STIVA_INLINE_IN_TARGET bool slice_with(const Block<T>& block, Slices& sum) {
  const Scan x = scan<Width>(block.x, block.size);
  if (!x.is_ordinary) return false;
  if (block.y == nullptr) {
    if (x.is_all_zero) return true;
    if (!can_slice(x.places)) return false;
    add_part<Width, Part::Number>(block, x.places, sum);
    return true;
  }
  const Scan y = block.y == block.x ? x : scan<Width>(block.y, block.size);
  if (!y.is_ordinary) return false;
  if (x.is_all_zero || y.is_all_zero) return true;
  const Places whole{x.places.top + y.places.top, x.places.bottom + y.places.bottom};
  if constexpr (std::is_same_v<T, float>) {
    if (!can_slice(whole)) return false;
    add_part<Width, Part::Product>(block, whole, sum);
    return true;
  } else if constexpr (HasFma) {
    const Places products{whole.top, whole.bottom + slice_bits};
    const Places errors{whole.top - Format<double>::precision, whole.bottom};
    if (!can_slice(products) || !can_slice(errors)) return false;
    add_part<Width, Part::Product>(block, products, sum);
    add_part<Width, Part::ProductError>(block, errors, sum);
    return true;
  } else {
    return false;
  }
}

#ifdef __x86_64__
constexpr bool baseline_has_fma = false;

template <Real T>
__attribute__((target("avx2,fma"))) bool slice_with_avx2(const Block<T>& block, Slices& sum) {
  return slice_with<4, true>(block, sum);
}

template <Real T>
__attribute__((target("avx512f,fma"))) bool slice_with_avx512(const Block<T>& block, Slices& sum) {
  return slice_with<8, true>(block, sum);
}

/// The compiler's runtime examines the processor before any static constructor runs. HIP and SYCL refuse the
/// call that would do it earlier.
InstructionSet widest_instructions() {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return InstructionSet::Baseline;
  return __builtin_cpu_supports("avx512f") ? InstructionSet::Avx512 : InstructionSet::Avx2;
}
#else
constexpr bool baseline_has_fma = true;

InstructionSet widest_instructions() { return InstructionSet::Baseline; }
#endif

/// Asks the arithmetic itself: fegetround does not see a mode that was set for the vector unit alone.
bool rounds_to_nearest() {
  const volatile double tiny = 0x1p-60;
  return 1 + tiny == 1 && 1 - tiny == 1;
}

}  // namespace

InstructionSet best_instructions() {
  static const InstructionSet widest = widest_instructions();
  return rounds_to_nearest() ? widest : InstructionSet::IntegersOnly;
}

template <Real T>
bool slice(InstructionSet instructions, const Block<T>& block, Slices& sum) {
#ifdef __x86_64__
  if (instructions == InstructionSet::Avx512) return slice_with_avx512(block, sum);
  if (instructions == InstructionSet::Avx2) return slice_with_avx2(block, sum);
#endif
  return instructions != InstructionSet::IntegersOnly && slice_with<2, baseline_has_fma>(block, sum);
}

template bool slice(InstructionSet, const Block<float>&, Slices&);
template bool slice(InstructionSet, const Block<double>&, Slices&);

}  // namespace stiva::detail::exact
