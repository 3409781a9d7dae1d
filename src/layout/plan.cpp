// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/layout/plan.hpp>

#include <bit>
#include <stdexcept>

namespace stiva::detail {

Extent::Extent(std::int64_t length) : length_(length), multiplier_(0) {
  if (length < 1 || length >> 31 != 0) return;
  // Rounding 2^shift / length up errs by less than 2^-31 / length a unit, too little to change a quotient.
  shift_ = 31 + std::bit_width(static_cast<std::uint64_t>(length - 1));
  multiplier_ = static_cast<std::uint32_t>(divide_up(std::int64_t{1} << shift_, length));
}

namespace {

/// Merges dimensions only where the third Shape `z` allows it too, and writes its strides to `z_stride`.
Plan plan_of(const Shape& x, const Shape& y, const Shape& z, std::int64_t (&z_stride)[max_rank]) {
  Plan plan;
  plan.stride[0] = {1, y.rank > 0 ? 1 : 0};
  if (is_empty(x)) {
    plan.size = 0;
    return plan;
  }

  const auto order = stride_order(x);
  std::int64_t lengths[max_rank];
  int rank = 0;
  for (int i = 0; i < x.rank; ++i) {
    const int d = order[i];
    if (x.extent[d] == 1) continue;
    if (__builtin_mul_overflow(plan.size, x.extent[d], &plan.size) || plan.size >> 62 != 0)
      throw std::invalid_argument("stiva: a View to reduce must have fewer than 2^62 elements");
    const Offsets end = rank == 0 ? Offsets{} : Offsets{}.plus(lengths[rank - 1], plan.stride[rank - 1]);
    if (rank > 0 && x.stride[d] == end.x && y.stride[d] == end.y &&
        z.stride[d] == lengths[rank - 1] * z_stride[rank - 1]) {
      lengths[rank - 1] *= x.extent[d];
    } else {
      lengths[rank] = x.extent[d];
      z_stride[rank] = z.stride[d];
      plan.stride[rank++] = {x.stride[d], y.stride[d]};
    }
  }
  for (int d = 0; d < rank; ++d) plan.extent[d] = Extent(lengths[d]);
  if (rank > 0) plan.rank = rank;
  return plan;
}

}  // namespace

Plan make_plan(const Shape& x) { return make_plan(x, Shape{}); }

Plan make_plan(const Shape& x, const Shape& y) {
  std::int64_t unused[max_rank];
  return plan_of(x, y, Shape{}, unused);
}

AxisPlan make_axis_plan(const Shape& input, unsigned axes, const Shape& output, const Shape& second) {
  AxisPlan plan;
  plan.kept = plan_of(select_axes(input, ~axes), output, select_axes(second, ~axes), plan.second);
  plan.reduced = make_plan(select_axes(input, axes), select_axes(second, axes));
  return plan;
}

}  // namespace stiva::detail
