// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>

#include <Kokkos_Macros.hpp>

#include <stiva/detail/layout/shape.hpp>

// How to walk the elements of one View, or of two in step, whatever their rank and layout. A kernel takes a
// Plan and the Views' data(), so it is instantiated for the value type alone:
//
//   const Plan plan = make_plan(shape_of(x), shape_of(y));
//   x.data()[plan.locate(n).x]                                               on a GPU
//   for_each_run(plan, begin, end, [&](Offsets at, std::int64_t length) {})  on a CPU

namespace stiva::detail {

KOKKOS_INLINE_FUNCTION constexpr std::int64_t divide_up(std::int64_t n, std::int64_t by) {
  return (n + by - 1) / by;
}

/// A length that kernels divide by. GPUs have no integer divider, so below 2^31 this multiplies instead.
class Extent {
 public:
  Extent() = default;
  STIVA_API explicit Extent(std::int64_t length);

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t length() const { return length_; }

  /// Returns n % length and leaves n / length in n.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t split(std::int64_t& n) const {
    const std::int64_t whole = n;
    if (whole >> 31 == 0) {
      const auto low = static_cast<std::uint32_t>(whole);
      const auto quotient = static_cast<std::uint32_t>(std::uint64_t{low} * multiplier_ >> shift_);
      n = quotient;
      return low - quotient * static_cast<std::uint32_t>(length_);
    }
    n = whole / length_;
    return whole - n * length_;
  }

 private:
  std::int64_t length_ = 1;
  std::uint32_t multiplier_ = 1;
  std::uint32_t shift_ = 0;
};

/// A distance in elements in the first View, and in the second.
struct Offsets {
  std::int64_t x = 0;
  std::int64_t y = 0;

  KOKKOS_FORCEINLINE_FUNCTION Offsets plus(std::int64_t count, const Offsets& step) const {
    return {x + count * step.x, y + count * step.y};
  }
};

/// Dimensions ordered by x's strides, the smallest first, and merged wherever both Views are contiguous
/// across them. There is always one at least; a contiguous View has exactly one, with a stride of 1.
struct Plan {
  int rank = 1;
  std::int64_t size = 1;  ///< the number of elements; when it is 0, nothing may be located
  Extent extent[max_rank];
  Offsets stride[max_rank];

  /// Where element n of the walk lies, for n in [0, size).
  KOKKOS_FORCEINLINE_FUNCTION Offsets locate(std::int64_t n) const {
    Offsets at;
    for (int d = 0; d < rank - 1; ++d) at = at.plus(extent[d].split(n), stride[d]);
    return at.plus(n, stride[rank - 1]);
  }
};

/// The plan depends on extents and strides alone, never on addresses. With one View, every y is 0.
STIVA_API Plan make_plan(const Shape& x);
/// The two must have the same extents.
STIVA_API Plan make_plan(const Shape& x, const Shape& y);

/// A reduction along axes, as two walks.
struct AxisPlan {
  Plan kept;     ///< one element an output: x is where its input starts, y is where it goes
  Plan reduced;  ///< one output's input, with y in the second Shape
  std::int64_t second[max_rank] = {};  ///< the second Shape's stride along each dimension of `kept`

  /// Where an output's input starts, in both Shapes.
  KOKKOS_FORCEINLINE_FUNCTION Offsets origin_of(std::int64_t output) const {
    Offsets at;
    for (int d = 0; d < kept.rank - 1; ++d)
      at = at.plus(kept.extent[d].split(output), {kept.stride[d].x, second[d]});
    return at.plus(output, {kept.stride[kept.rank - 1].x, second[kept.rank - 1]});
  }
};

/// Bit d of `axes` is set if dimension d is reduced; `output` has the extents of the others. `second` has the
/// input's extents, or rank 0.
STIVA_API AxisPlan make_axis_plan(const Shape& input, unsigned axes, const Shape& output,
                                  const Shape& second = {});

/// Whether an element's nearest neighbour in memory belongs to another output.
inline bool outputs_are_closer(const AxisPlan& plan) {
  return plan.kept.size > 1 &&
         (plan.reduced.size <= 1 || is_shorter(plan.kept.stride[0].x, plan.reduced.stride[0].x));
}

/// Covers elements [begin, end) of the walk with calls of `visit(at, length)`: `length` elements that start
/// at `at` and lie plan.stride[0] apart.
template <class Visit>
[[gnu::always_inline]] inline void for_each_run(const Plan& plan, std::int64_t begin, std::int64_t end,
                                                const Visit& visit) {
  const std::int64_t row_length = plan.extent[0].length();
  while (begin < end) {
    // Only the first row of a plane is located, which would take longer than a short row's work.
    std::int64_t rest = begin;
    std::int64_t column = plan.extent[0].split(rest);
    std::int64_t rows = plan.rank > 1 ? plan.extent[1].length() - plan.extent[1].split(rest) : 1;
    for (Offsets at = plan.locate(begin); rows > 0 && begin < end; --rows, column = 0) {
      const std::int64_t length = row_length - column < end - begin ? row_length - column : end - begin;
      visit(at, length);
      begin += length;
      at = at.plus(-column, plan.stride[0]).plus(1, plan.stride[1]);
    }
  }
}

}  // namespace stiva::detail
