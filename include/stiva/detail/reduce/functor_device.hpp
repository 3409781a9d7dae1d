// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/registers.hpp>
#include <stiva/detail/launch/grid.hpp>
#include <stiva/detail/reduce/box_schedule.hpp>
#include <stiva/detail/reduce/rules.hpp>

// stiva::parallel_reduce on a GPU, for values that a thread keeps in its registers.

namespace stiva::detail::reduction {

/// The Work (grid.hpp) of a user's functor.
template <class Box, class Rules, class Addresses>
struct FunctorWork {
  using State = typename Rules::Value;
  static constexpr bool has_one_output = true;
  static constexpr bool runs_functor = true;
  static constexpr bool joins_on_host = Rules::commutes && !Rules::has_final && std::is_arithmetic_v<State>;

  Box box;
  BoxSchedule schedule;
  Addresses addresses;
  Mailbox<State> mailbox;
  Rules rules;
  RegisterFloor<sizeof(State)> registers = {};

  KOKKOS_FORCEINLINE_FUNCTION State start() const { return start_value(rules); }
  KOKKOS_FORCEINLINE_FUNCTION void join(State& state, const State& other) const { rules.join(state, other); }

  KOKKOS_FORCEINLINE_FUNCTION State accumulate(std::int64_t /*output*/, int first, int step) const {
    // A single number leaves enough registers, and beside the largest values there are none to spare.
    if constexpr (Box::rank == 1 && sizeof(State) > sizeof(double) && sizeof(State) <= 256) registers.hold();
    State state = start();
    add_share(box, schedule, rules, state, first, step);
    return state;
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(std::int64_t /*output*/, State& state) const {
    rules.final(state);
    addresses.store(state);
    if (mailbox) mailbox.post(state);
  }
};

template <class Tag, class Exec, class Box, class Functor, class... Results>
void reduce_box_on_device(const std::string& label, Launcher<Exec>& launcher, const Box& box,
                          const Functor& functor, Results&... results) {
  using Chosen = Rules<Tag, Functor, std::remove_const_t<Results>...>;
  using Value = typename Chosen::Value;
  const auto delivery = delivery_of<Exec>(results...);
  const BoxSchedule schedule = box_schedule(fitted_for<Value>(launcher.machine), sizeof(Value), Box::rank,
                                            box.plane_size(), box.planes());
  using Work = FunctorWork<Box, Chosen, decltype(delivery.by_kernel)>;
  GridKernel<Exec, Work> kernel{schedule.grid,
                                {box, schedule, delivery.by_kernel, {}, Chosen(functor, results...)}};
  if (!delivery.waits) return run_grid(label, launcher, kernel);
  if constexpr (JoinsOnHost<Work>) {
    if (pick<0>(delivery.by_kernel.slots) == nullptr && host_can_join(launcher.machine, schedule.grid))
      return delivery.by_host.store(run_grid_to_host(label, parallel_reduce_name, launcher, kernel));
  }
  const Mailbox<Value> mailbox = kernel.work.mailbox = Mailbox<Value>(launcher);
  run_grid(label, launcher, kernel);
  delivery.by_host.store(mailbox.wait(launcher, parallel_reduce_name));
}

}  // namespace stiva::detail::reduction
