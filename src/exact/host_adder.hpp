// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstdint>

#include <stiva/detail/exact/total.hpp>
#include <stiva/detail/layout/plan.hpp>

#include "exact/slices.hpp"

namespace stiva::detail::exact {

/// Adds runs of elements to a total on one host thread, a block at a time. Long contiguous runs are read in
/// place, and the rest is gathered into blocks.
template <Real T>
class HostAdder {
 public:
  /// Adds the elements of x, or their products with those of y if that is not null.
  HostAdder(Total& total, InstructionSet instructions, const T* x, const T* y)
      : total_(total), instructions_(instructions), x_(x), y_(y) {}

  void add_run(Offsets at, const Offsets& step, std::int64_t length) {
    if (step.x == 1 && (y_ == nullptr || step.y == 1)) {
      while (length >= shortest_in_place) {
        const int size = static_cast<int>(std::min<std::int64_t>(length - length % granule, max_size));
        add_block({x_ + at.x, y_ == nullptr ? nullptr : y_ + at.y, size});
        at = at.plus(size, step);
        length -= size;
      }
    }
    while (length > 0) {
      const int size = static_cast<int>(std::min<std::int64_t>(length, max_size - gathered_));
      gather(gathered_x_, x_ + at.x, step.x, size);
      if (y_ != nullptr) gather(gathered_y_, y_ + at.y, step.y, size);
      gathered_ += size;
      if (gathered_ == max_size) flush();
      at = at.plus(size, step);
      length -= size;
    }
  }

  /// The total is complete only after this.
  void flush() {
    for (; gathered_ % granule != 0; ++gathered_) gathered_x_[gathered_] = gathered_y_[gathered_] = 0;
    if (gathered_ > 0) add_block({gathered_x_, y_ == nullptr ? nullptr : gathered_y_, gathered_});
    gathered_ = 0;
  }

 private:
  static constexpr int max_size = Block<T>::max_size;
  static constexpr int granule = Block<T>::granule;
  static constexpr int shortest_in_place = 128;

  void gather(T* block, const T* from, std::int64_t step, int size) const {
    for (int i = 0; i < size; ++i) block[gathered_ + i] = from[i * step];
  }

  void add_block(const Block<T>& block) {
    if (Slices sum; slice(instructions_, block, sum)) {
      for (int i = 0; i < sum.count; ++i)
        total_.add(scaled_integer(sum.items[i].units, sum.items[i].exponent));
    } else if (block.y == nullptr) {
      for (int i = 0; i < block.size; ++i) add_number(total_, parts_of(block.x[i]));
    } else {
      for (int i = 0; i < block.size; ++i) add_product(total_, parts_of(block.x[i]), parts_of(block.y[i]));
    }
  }

  Total& total_;
  InstructionSet instructions_;
  const T* x_;
  const T* y_;
  int gathered_ = 0;
  alignas(64) T gathered_x_[max_size];
  alignas(64) T gathered_y_[max_size];
};

}  // namespace stiva::detail::exact
