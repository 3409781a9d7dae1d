// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/compiler.hpp>
#include <stiva/detail/exact/launch.hpp>
#include <stiva/detail/layout/batch_plan.hpp>

#include "exact/expansion.hpp"
#include "exact/team_digits.hpp"

namespace stiva::detail::exact {

/// What each thread of a device does: it adds batches of elements to a `Sum` in registers, and spills.
template <class Sum>
class ThreadSum {
  using T = typename Sum::value_type;
  static constexpr int batch = Sum::batch;

 public:
  explicit ThreadSum(const Operands<T>& operands) : x_(operands.x), y_(operands.y) {
    const Plan& plan = operands.plan;
    is_tiled_ = plan.rank == 1 && plan.stride[0].x == 1 && (!Sum::reads_y || plan.stride[0].y == 1) &&
                plan.size >= min_tiles * batch * tile_width;
    if (is_tiled_) {
      batches_.rest = plan;
      batches_.rest.size = plan.size % (batch * tile_width);
      batches_.rest_origin = Offsets{}.plus(plan.size - batches_.rest.size, plan.stride[0]);
      batches_.items.size = (plan.size - batches_.rest.size) / batch;
    } else {
      batches_ = make_batch_plan(plan, {/*pack_width=*/1, /*packs=*/batch, /*singles=*/batch, Sum::reads_y});
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_share(int thread, int threads, TeamDigits& digits) const {
    Sum sum;
    for (std::int64_t item = thread; item < batches_.items.size; item += threads) {
      T x[batch], y[batch];
      if (is_tiled_) {
        const std::int64_t column = item & (tile_width - 1), first = (item - column) * batch + column;
        load(Offsets{first, first}, {tile_width, tile_width}, x, y);
      } else {
        load(batches_.items.locate(item), batches_.slot, x, y);
      }
      add_batch(x, y, sum, digits);
    }
    sum.spill(digits);
    for (std::int64_t n = thread; n < batches_.rest.size; n += threads) {
      const Offsets at = batches_.rest.locate(n).plus(1, batches_.rest_origin);
      spill(x_[at.x], Sum::reads_y ? y_[at.y] : 0, digits);
    }
  }

 private:
  /// Long contiguous Views are read in tiles, whose loads need no arithmetic and lie close together.
  static constexpr std::int64_t tile_width = 256;
  static constexpr std::int64_t min_tiles = 16;

  KOKKOS_FORCEINLINE_FUNCTION void load(Offsets first, Offsets slot, T* x, T* y) const {
    for (int i = 0; i < batch; ++i) {
      x[i] = (x_ + first.x)[i * slot.x];
      y[i] = Sum::reads_y ? (y_ + first.y)[i * slot.y] : 0;
    }
  }

  /// Adds in registers if they can hold the result. If not, the digits take all, and `sum` starts afresh.
  KOKKOS_FORCEINLINE_FUNCTION static void add_batch(const T* x, const T* y, Sum& sum, TeamDigits& digits) {
    Sum trial = sum;
    bool fits = true;
    for (int i = 0; i < batch; ++i) fits &= trial.try_add(x[i], y[i]);
    if (fits) {
      sum = trial;
      return;
    }
    sum.spill(digits);
    sum = Sum();
    STIVA_DETAIL_UNROLL
    for (int i = 0; i < batch; ++i) spill(x[i], y[i], digits);
  }

  KOKKOS_FORCEINLINE_FUNCTION static void spill(T x, [[maybe_unused]] T y, TeamDigits& digits) {
    if constexpr (Sum::reads_y) {
      add_product(digits, parts_of(x), parts_of(y));
    } else {
      add_number(digits, parts_of(x));
    }
  }

  const T* x_;
  const T* y_;
  bool is_tiled_ = false;
  BatchPlan batches_;
};

}  // namespace stiva::detail::exact
