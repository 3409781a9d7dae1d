// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cstdint>

#include <Kokkos_Core.hpp>

#include <stiva/detail/exact/launch.hpp>
#include <stiva/detail/exact/rounding.hpp>
#include <stiva/detail/runtime/instance.hpp>

#include "exact/host_adder.hpp"

namespace stiva::detail::exact {
namespace {

/// Adding fewer elements than this takes less time than waking another thread.
constexpr std::int64_t smallest_share = 8192;

template <Real T>
struct AddShares {
  using value_type = Total;

  const Operands<T>* operands;
  std::int64_t share_size;

  void operator()(std::int64_t share, Total& total) const {
    const Plan& plan = operands->plan;
    HostAdder<T> adder(total, best_instructions(), operands->x, operands->y);
    for_each_run(plan, share * share_size, std::min(plan.size, (share + 1) * share_size),
                 [&](Offsets at, std::int64_t length) { adder.add_run(at, plan.stride[0], length); });
    adder.flush();
  }

  KOKKOS_FUNCTION void init(Total& total) const { total = Total(); }
  KOKKOS_FUNCTION void join(Total& total, const Total& other) const { total.join(other); }
};

}  // namespace

template <class Exec, Real T>
Total Launch<Exec, T>::total(const Exec& exec, const Operands<T>& operands) {
  const std::int64_t size = operands.plan.size;
  const std::int64_t shares = std::clamp<std::int64_t>(size / smallest_share, 1, exec.concurrency());
  Total total;
  Kokkos::parallel_reduce(operands.label, Kokkos::RangePolicy<Exec>(exec, 0, shares),
                          AddShares<T>{&operands, divide_up(size, shares)},
                          Kokkos::View<Total, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(&total));
  if constexpr (!is_synchronous<Exec>) exec.fence(operands.label);
  return total;
}

template <class Exec, Real T>
T Launch<Exec, T>::value(const Exec& exec, const Operands<T>& operands, T* target) {
  const T sum = rounded<T>(total(exec, operands).words);
  if (target != nullptr) *target = sum;
  return sum;
}

#ifdef KOKKOS_ENABLE_SERIAL
template struct Launch<Kokkos::Serial, float>;
template struct Launch<Kokkos::Serial, double>;
#endif
#if defined(KOKKOS_ENABLE_OPENMP) || defined(KOKKOS_ENABLE_THREADS) || defined(KOKKOS_ENABLE_HPX)
template struct Launch<Kokkos::DefaultHostExecutionSpace, float>;
template struct Launch<Kokkos::DefaultHostExecutionSpace, double>;
#endif

}  // namespace stiva::detail::exact
