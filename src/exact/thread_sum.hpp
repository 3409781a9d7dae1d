// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include <Kokkos_Core.hpp>

#include <stiva/detail/exact/launch.hpp>
#include <stiva/detail/exact/unroll.hpp>
#include <stiva/detail/reduce/schedule.hpp>

#include "exact/expansion.hpp"
#include "exact/team_digits.hpp"

namespace stiva::detail::exact {

/// What each thread of a device does: it adds batches of elements to a `Sum` in registers, and spills.
template <class Sum>
class ThreadSum {
  using T = typename Sum::value_type;
  static constexpr int batch = Sum::batch;

 public:
  explicit ThreadSum(const Operands<T>& operands)
      : x_(operands.x),
        y_(operands.y),
        sweep_(reduction::make_sweep(
            operands.plan,
            {.pack_width = 1, .packs = batch, .singles = batch, .has_second_view = Sum::reads_y})) {}

  KOKKOS_FORCEINLINE_FUNCTION void add_share(int thread, int threads, TeamDigits& digits) const {
    Sum sum;
    for (std::int64_t item = thread; item < sweep_.items.size; item += threads) {
      add_batch(sweep_.items.locate(item), sum, digits);
    }
    sum.spill(digits);
    for (std::int64_t n = thread; n < sweep_.rest.size; n += threads) {
      const Offsets at = sweep_.rest.locate(n).plus(1, sweep_.rest_origin);
      spill(x_[at.x], Sum::reads_y ? y_[at.y] : 0, digits);
    }
  }

 private:
  /// Adds in registers if they can hold the result. If not, the digits take all, and `sum` starts afresh.
  KOKKOS_FORCEINLINE_FUNCTION void add_batch(const Offsets& first, Sum& sum, TeamDigits& digits) const {
    T x[batch], y[batch];
    const T* next_x = x_ + first.x;
    const T* next_y = Sum::reads_y ? y_ + first.y : nullptr;
    for (int i = 0; i < batch; ++i) {
      x[i] = next_x[i * sweep_.slot.x];
      y[i] = Sum::reads_y ? next_y[i * sweep_.slot.y] : 0;
    }
    Sum trial = sum;
    bool fits = true;
    for (int i = 0; i < batch; ++i) fits &= trial.try_add(x[i], y[i]);
    if (fits) {
      sum = trial;
      return;
    }
    sum.spill(digits);
    sum = Sum();
    STIVA_UNROLL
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
  reduction::Sweep sweep_;
};

}  // namespace stiva::detail::exact
