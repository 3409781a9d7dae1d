// SPDX-License-Identifier: Apache-2.0
// Two elements coincide when a sum of strides, each taken a bounded number of times, hits a given distance.
// That is hard in general. But the strides of real Views nest or share divisors, so a search that always
// branches on the term with the fewest candidates ends within a few steps, whatever the extents.
#include "layout/overlap.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <utility>

#include <stiva/detail/layout/plan.hpp>

namespace stiva::detail {
namespace {

/// The values 0, step, ..., most * step.
struct Term {
  std::int64_t step;
  std::int64_t most;
};

/// `count` multipliers of a term's step: first, first + period, and so on.
struct Candidates {
  std::int64_t first = 0;
  std::int64_t period = 1;
  std::int64_t count = 0;
};

/// The x in [0, modulus) with factor * x = value, modulo `modulus`, which is coprime to `factor`.
std::int64_t divide_modulo(std::int64_t value, std::int64_t factor, std::int64_t modulus) {
  std::int64_t inverse = 0;
  std::int64_t next_inverse = 1;
  for (std::int64_t rest = modulus, next_rest = factor % modulus; next_rest != 0;) {
    inverse = std::exchange(next_inverse, inverse - rest / next_rest * next_inverse);
    rest = std::exchange(next_rest, rest % next_rest);
  }
  __extension__ using Wide = __int128;
  const auto quotient = static_cast<std::int64_t>(Wide{value} * inverse % modulus);
  return quotient < 0 ? quotient + modulus : quotient;
}

/// All sums of one value from each term.
class Sums {
 public:
  void add(std::int64_t step, std::int64_t most) {
    if (step == 0 || most == 0) return;
    // Two terms are one if the finer fills the gaps of the coarser.
    for (int i = 0; i < count_; ++i) {
      Term fine = terms_[i];
      Term coarse{step, most};
      if (fine.step > coarse.step) std::swap(fine, coarse);
      if (coarse.step % fine.step == 0 && coarse.step / fine.step <= fine.most + 1) {
        remove(i);
        return add(fine.step, fine.most + coarse.step / fine.step * coarse.most);
      }
    }
    terms_[count_++] = {step, most};
  }

  bool contains(std::int64_t target) const {
    if (target < 0 || count_ == 0) return target == 0;
    if (count_ == 1) return target % terms_[0].step == 0 && target / terms_[0].step <= terms_[0].most;
    int chosen = 0;
    Candidates fewest{.count = std::numeric_limits<std::int64_t>::max()};
    for (int i = 0; i < count_ && fewest.count > 1; ++i) {
      const Candidates found = candidates(i, target);
      if (found.count >= fewest.count) continue;
      fewest = found;
      chosen = i;
    }
    Sums others = *this;
    others.remove(chosen);
    for (std::int64_t i = 0; i < fewest.count; ++i)
      if (others.contains(target - (fewest.first + i * fewest.period) * terms_[chosen].step)) return true;
    return false;
  }

 private:
  void remove(int index) { terms_[index] = terms_[--count_]; }

  /// What one term may contribute, given that the others have a greatest sum and a common divisor.
  Candidates candidates(int index, std::int64_t target) const {
    std::int64_t reach = 0;
    std::int64_t divisor = 0;
    for (int i = 0; i < count_; ++i) {
      if (i == index) continue;
      reach += terms_[i].step * terms_[i].most;
      divisor = std::gcd(divisor, terms_[i].step);
    }
    const auto [step, most] = terms_[index];
    const std::int64_t common = std::gcd(divisor, step);
    if (target % common != 0) return {};
    const std::int64_t period = divisor / common;
    const std::int64_t residue = divide_modulo(target / common, step / common, period);
    const std::int64_t lowest = target > reach ? divide_up(target - reach, step) : 0;
    const std::int64_t highest = std::min(most, target / step);
    const std::int64_t first = lowest + (residue + period - lowest % period) % period;
    return {first, period, first > highest ? 0 : (highest - first) / period + 1};
  }

  std::array<Term, 2 * (max_rank + 1)> terms_{};
  int count_ = 0;
};

}  // namespace

bool share_memory(const Array& a, const Array& b) {
  // In units that divide both sizes of element, and with b counted back from its last unit, every term is
  // positive.
  const std::int64_t unit =
      a.element_size == b.element_size ? a.element_size : std::gcd(a.element_size, b.element_size);
  const auto address = [](const Array& array) { return reinterpret_cast<std::uintptr_t>(array.data); };
  const auto last_unit = [&](const Array& array) {
    return (last_offset(array.shape) + 1) * array.element_size - unit;
  };
  const std::int64_t distance = static_cast<std::int64_t>(address(b) - address(a)) + last_unit(b);
  if (distance <= -unit || distance >= last_unit(a) + last_unit(b) + unit) return false;
  if (distance < 0) return true;

  Sums sums;
  for (const Array* array : {&a, &b}) {
    const std::int64_t units = array->element_size / unit;
    sums.add(1, units - 1);
    for (int d = 0; d < array->shape.rank; ++d)
      sums.add(array->shape.stride[d] * units, array->shape.extent[d] - 1);
  }
  // If the arrays are not a whole number of units apart, each unit of one overlaps two of the other.
  return sums.contains(distance / unit) || (distance % unit != 0 && sums.contains(distance / unit + 1));
}

bool repeats_elements(const Shape& shape) {
  // Of two such indices, take the last dimension in which they differ. A difference of at least 1 there
  // must be undone by the dimensions before it, each of which differs by less than its extent, either way.
  Sums earlier;
  std::int64_t earlier_reach = 0;
  for (int d = 0; d < shape.rank; ++d) {
    if (shape.extent[d] == 1) continue;
    Sums sums = earlier;
    sums.add(shape.stride[d], shape.extent[d] - 2);
    if (sums.contains(earlier_reach - shape.stride[d])) return true;
    earlier.add(shape.stride[d], 2 * (shape.extent[d] - 1));
    earlier_reach += shape.stride[d] * (shape.extent[d] - 1);
  }
  return false;
}

}  // namespace stiva::detail
