// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/layout/batch_plan.hpp>

#include <algorithm>

namespace stiva::detail {
namespace {

/// The dimension that leaves the smallest share of the elements outside whole batches. An outer one is
/// better, as it cuts no run of neighbours short.
int slot_dimension(const Plan& plan, std::int64_t slots, std::int64_t pack_width) {
  int best = 0;
  double least_left_over = 2;
  for (int d = plan.rank - 1; d >= 0; --d) {
    const std::int64_t length = plan.extent[d].length();
    const double left_over =
        static_cast<double>(length % (d == 0 ? slots * pack_width : slots)) / static_cast<double>(length);
    if (left_over + 1.0 / 64 < least_left_over) {
      best = d;
      least_left_over = left_over;
    }
  }
  return best;
}

void resize(Plan& plan, int d, std::int64_t length) {
  plan.size = plan.size / plan.extent[d].length() * length;
  plan.extent[d] = Extent(length);
}

}  // namespace

BatchPlan make_batch_plan(const Plan& plan, const Loads& loads) {
  BatchPlan batches;
  batches.items = plan;
  batches.rest = plan;
  if (plan.size == 0) return batches;

  const auto is_multiple = [&](const Offsets& stride, std::int64_t of) {
    return stride.x % of == 0 && (!loads.has_second_view || stride.y % of == 0);
  };
  const Offsets first = plan.stride[0];
  batches.is_packed = loads.pack_width > 1 && first.x == 1 && (!loads.has_second_view || first.y == 1) &&
                      (plan.rank == 1 || plan.extent[0].length() % loads.pack_width == 0);
  batches.keeps_alignment = std::all_of(plan.stride + 1, plan.stride + plan.rank, [&](const Offsets& stride) {
    return is_multiple(stride, loads.pack_width);
  });
  batches.y_in_pack = first.y;
  const std::int64_t width = batches.is_packed ? loads.pack_width : 1;
  const std::int64_t slots = batches.is_packed ? loads.packs : loads.singles;

  // Dimension d is cut into one slab per slot, and what is left over. The items are the first slab.
  const int d = slot_dimension(plan, slots, width);
  const std::int64_t length = plan.extent[d].length();
  const std::int64_t unit = d == 0 ? width : 1;
  const std::int64_t slab = length / (slots * unit) * unit;
  batches.slot = Offsets{}.plus(slab, plan.stride[d]);
  batches.rest_origin = Offsets{}.plus(slots, batches.slot);
  resize(batches.rest, d, length - slots * slab);
  resize(batches.items, d, slab);
  if (slab > 0) resize(batches.items, 0, batches.items.extent[0].length() / width);
  batches.items.stride[0] = Offsets{}.plus(width, first);
  return batches;
}

}  // namespace stiva::detail
