// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/layout/plan.hpp>

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "reduce/strides.hpp"

namespace stiva::detail {
namespace {

struct Dimension {
  std::int64_t length = 1;
  Offsets stride;
};

bool continues(const Dimension& inner, const Dimension& outer) {
  return outer.stride.x == inner.length * inner.stride.x && outer.stride.y == inner.length * inner.stride.y;
}

}  // namespace

bool same_extents(const Shape& a, const Shape& b) {
  return std::equal(a.extent, a.extent + a.rank, b.extent, b.extent + b.rank);
}

Extent::Extent(std::int64_t length) : length_(length), multiplier_(0) {
  if (length < 1 || length >> 31 != 0) return;
  // Rounding 2^shift / length up errs by less than 2^-31 / length a unit, too little to change a quotient.
  shift_ = 31 + std::bit_width(static_cast<std::uint64_t>(length - 1));
  multiplier_ = static_cast<std::uint32_t>(divide_up(std::int64_t{1} << shift_, length));
}

Plan make_plan(const Shape& x) { return make_plan(x, Shape{}); }

Plan make_plan(const Shape& x, const Shape& y) {
  Plan plan;
  plan.stride[0] = {1, y.rank > 0 ? 1 : 0};
  if (std::find(x.extent, x.extent + x.rank, 0) != x.extent + x.rank) {
    plan.size = 0;
    return plan;
  }

  Dimension sorted[max_rank];
  int count = 0;
  for (int d = 0; d < x.rank; ++d) {
    if (x.extent[d] == 1) continue;
    if (__builtin_mul_overflow(plan.size, x.extent[d], &plan.size) || plan.size >> 62 != 0) {
      throw std::invalid_argument("stiva: a View to reduce must have fewer than 2^62 elements");
    }
    const Dimension next{x.extent[d], {x.stride[d], y.stride[d]}};
    int place = count++;
    for (; place > 0 && is_shorter(next.stride, sorted[place - 1].stride); --place)
      sorted[place] = sorted[place - 1];
    sorted[place] = next;
  }
  if (count == 0) return plan;

  plan.rank = 0;
  for (int d = 0; d < count;) {
    Dimension merged = sorted[d++];
    while (d < count && continues(merged, sorted[d])) merged.length *= sorted[d++].length;
    plan.extent[plan.rank] = Extent(merged.length);
    plan.stride[plan.rank++] = merged.stride;
  }
  return plan;
}

Shape select_axes(const Shape& shape, unsigned axes) {
  Shape selected;
  for (int d = 0; d < shape.rank; ++d) {
    if ((axes >> d & 1) == 0) continue;
    selected.extent[selected.rank] = shape.extent[d];
    selected.stride[selected.rank++] = shape.stride[d];
  }
  return selected;
}

AxisPlan make_axis_plan(const Shape& input, unsigned axes, const Shape& output) {
  return {make_plan(select_axes(input, ~axes), output), make_plan(select_axes(input, axes))};
}

Shape index_shape(const Shape& shape) {
  Shape indices = shape;
  std::uint64_t stride = 1;
  for (int d = shape.rank - 1; d >= 0; --d) {
    indices.stride[d] = static_cast<std::int64_t>(stride);
    stride *= static_cast<std::uint64_t>(shape.extent[d]);
  }
  return indices;
}

}  // namespace stiva::detail
