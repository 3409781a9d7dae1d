// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/grid.hpp>
#include <stiva/detail/reduce/box.hpp>
#include <stiva/detail/reduce/rules.hpp>
#include <stiva/detail/reduce/runs.hpp>
#include <stiva/detail/runtime/instance.hpp>

// The fast paths of stiva::parallel_reduce, and the test of whether a call can take one.

namespace stiva::detail::reduction {

template <class Rules>
KOKKOS_FORCEINLINE_FUNCTION typename Rules::Value start_value(const Rules& rules) {
  auto value = typename Rules::Value();
  rules.init(value);
  return value;
}

/// The Work (grid.hpp) of a user's functor.
template <class Box, class Rules, class Addresses>
struct FunctorWork {
  using State = typename Rules::Value;
  static constexpr bool has_one_output = true;
  static constexpr bool joins_on_host =
      Rules::commutes && !Rules::has_final && std::is_arithmetic_v<State> && !Addresses::reaches_all;

  Box box;
  BoxSchedule schedule;
  Addresses addresses;
  Mailbox<State> mailbox;
  Rules rules;

  KOKKOS_FORCEINLINE_FUNCTION State start() const { return start_value(rules); }
  KOKKOS_FORCEINLINE_FUNCTION void join(State& state, const State& other) const { rules.join(state, other); }

  KOKKOS_FORCEINLINE_FUNCTION State accumulate(std::int64_t /*output*/, int first, int step) const {
    constexpr int slowest = Box::rank - 1;
    State state = start();
    for (std::int64_t item = first; item < schedule.items; item += step) {
      std::int64_t point[Box::rank];
      box.locate(item, point);
      const std::int64_t segment = point[slowest] - box.lower[slowest];
      const auto depth =
          static_cast<int>(segment < schedule.full_segments ? schedule.depth : schedule.last_depth);
      point[slowest] = box.lower[slowest] + segment * schedule.segment_step;
      for (int plane = 0; plane < depth; ++plane, point[slowest] += schedule.plane_step) {
        Box::add(rules, state, point);
      }
    }
    return state;
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(std::int64_t /*output*/, State state) const {
    rules.final(state);
    addresses.template store<true>(state);
    if (mailbox) mailbox.post(state);
  }
};

template <class Exec, class Box, class Rules, class Addresses>
void reduce_box_on_device(const std::string& label, Launcher<Exec>& launcher, const Box& box, Rules&& rules,
                          const Addresses& addresses, bool waits) {
  using Value = typename Rules::Value;
  const BoxSchedule schedule =
      box_schedule(fitted_for<Value>(launcher.machine), box.plane_size(), box.planes());
  using Work = FunctorWork<Box, Rules, Addresses>;
  Work work{box, schedule, addresses, {}, std::forward<Rules>(rules)};
  const char* const wait_label = "stiva::parallel_reduce";
  if constexpr (JoinsOnHost<Work>) {
    if (waits && suits_the_host(launcher.machine, schedule.grid))
      return addresses.template store<false>(
          run_grid_to_host(label, wait_label, launcher, schedule.grid, work));
  }
  if (waits) work.mailbox = Mailbox<Value>(launcher);
  run_grid(label, launcher, schedule.grid, work);
  if (waits) addresses.template store<false>(work.mailbox.wait(launcher, wait_label));
}

/// A CPU adds floating-point numbers one after another unless it is given independent lanes.
template <class Rules>
inline constexpr bool has_lanes = Rules::commutes && std::is_floating_point_v<typename Rules::Value>;

/// Each index of a Kokkos::parallel_reduce is one thread's share of a Box, which it walks row by row.
template <class Box, class Rules>
struct ShareOfBox {
  using value_type = typename Rules::Value;
  static constexpr int lane_count = has_lanes<Rules> ? 8 : 1;

  Box box;
  std::int64_t share_length;
  Rules rules;

  KOKKOS_FUNCTION void init(value_type& value) const { value = start_value(rules); }
  KOKKOS_FUNCTION void join(value_type& value, const value_type& other) const { rules.join(value, other); }

  void operator()(std::int64_t share, value_type& value) const {
    value_type lanes[lane_count];
    std::fill_n(lanes, lane_count, start_value(rules));
    value_type tail = value;
    std::int64_t point[Box::rank];
    box.locate(share * share_length, point);
    for (std::int64_t left = std::min(share_length, box.size() - share * share_length); left > 0;
         next_row(point)) {
      const std::int64_t end = std::min(box.lower[0] + box.extent[0].length(), point[0] + left);
      left -= end - point[0];
      if constexpr (lane_count > 1) {
        for (; point[0] + lane_count <= end; point[0] += lane_count)
          add_to_lanes(lanes, point, std::make_integer_sequence<int, lane_count>());
      }
      for (; point[0] < end; ++point[0]) Box::add(rules, tail, point);
    }
    if constexpr (lane_count > 1) {
      for (const value_type& lane : lanes) rules.join(tail, lane);
    }
    value = tail;
  }

  /// Written out, so that the lanes stay in registers whatever a compiler makes of the functor.
  template <int... Lane>
  [[gnu::always_inline]] void add_to_lanes(value_type (&lanes)[lane_count],
                                           const std::int64_t (&first)[Box::rank],
                                           std::integer_sequence<int, Lane...> /*lanes*/) const {
    std::int64_t point[Box::rank];
    std::copy_n(first, Box::rank, point);
    ((point[0] = first[0] + Lane, Box::add(rules, lanes[Lane], point)), ...);
  }

  void next_row(std::int64_t (&point)[Box::rank]) const {
    point[0] = box.lower[0];
    for (int d = 1; d != Box::rank; ++d) {
      if (++point[d] < box.lower[d] + box.extent[d].length()) return;
      point[d] = box.lower[d];
    }
  }
};

template <class Exec, class Box, class Rules, class Addresses>
void reduce_box_on_host(const std::string& label, const Exec& exec, const Box& box, Rules&& rules,
                        const Addresses& addresses) {
  using Value = typename Rules::Value;
  const ShareOfBox<Box, Rules> shares{
      box, std::max<std::int64_t>(divide_up(box.size(), exec.concurrency()), 1), std::forward<Rules>(rules)};
  Value value = start_value(shares.rules);
  const Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>> policy(
      exec, 0, divide_up(box.size(), shares.share_length), Kokkos::ChunkSize(1));
  Kokkos::parallel_reduce(label, policy, shares,
                          Kokkos::View<Value, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>(&value));
  shares.rules.final(value);
  addresses.template store<true>(value);
}

template <class Functor, class... Results>
constexpr bool agree_on_value_type() {
  if constexpr (sizeof...(Results) == 1 && requires { typename Functor::value_type; }) {
    return (std::is_same_v<typename Functor::value_type, ValueOf<Results>> && ...);
  } else {
    return true;
  }
}

template <class Policy, class Functor, class... Results>
concept ScalarsOverABox = sizeof...(Results) > 0 && requires(const Policy& policy) { box_of(policy); } &&
                          (Target<Results>::is_scalar && ...) && agree_on_value_type<Functor, Results...>();

template <class Policy, class Functor, class... Results>
constexpr bool has_fast_path() {
  if constexpr (!ScalarsOverABox<Policy, Functor, Results...>) {
    return false;
  } else {
    using Exec = typename Policy::execution_space;
    using Chosen = Rules<typename Policy::work_tag, Functor, Results...>;
    using Value = typename Chosen::Value;
    constexpr bool is_plain = Chosen::is_clear && std::is_default_constructible_v<Value> &&
                              std::is_copy_assignable_v<Value> && std::is_trivially_destructible_v<Value>;
    if constexpr (!is_device<Exec>) {
      return is_plain && is_synchronous<Exec> && Addresses<Exec, Results...>::reaches_all &&
             std::is_same_v<typename Policy::schedule_type::type, Kokkos::Static> &&
             (has_lanes<Chosen> || Chosen::has_tagged_init ||
              decltype(box_of(std::declval<Policy>()))::rank > 1);
    } else {
      // A team holds a value for each thread in its scratch memory, and kernel arguments end at 4 KiB.
      return is_plain && sizeof(Value) <= 64 && alignof(Value) <= 64 && sizeof(Chosen) <= 3072 &&
             std::is_same_v<typename Policy::launch_bounds, Kokkos::LaunchBounds<>>;
    }
  }
}

/// Returns false, having done nothing, if Kokkos should have the call.
template <class Policy, class Functor, class... Results>
bool try_fast_path(const std::string& label, const Policy& policy, const Functor& functor,
                   Results&... results) {
  using Exec = typename Policy::execution_space;
  using Chosen = Rules<typename Policy::work_tag, Functor, std::remove_const_t<Results>...>;
  using Where = Addresses<Exec, std::remove_const_t<Results>...>;
  // On a GPU, Kokkos gives a wrong result for a value of several bytes that is not a whole number of words.
  constexpr std::size_t bytes = sizeof(typename Chosen::Value);
  constexpr bool is_beyond_kokkos =
      (is_device<Exec> && bytes > 2 && bytes % 4 != 0) || Chosen::has_tagged_init;
  if (!is_beyond_kokkos && !uses_grid<Exec>()) return false;
  const Exec& exec = policy.space();
  const auto box = box_of(policy);
  const auto addresses = [&] { return Where{{{Target<std::remove_const_t<Results>>::address(results)}...}}; };
  static const std::string unlabelled = "stiva::parallel_reduce";
  const std::string& name = label.empty() ? unlabelled : label;

  if constexpr (!is_device<Exec>) {
    // Below this, one more copy of the functor costs more than the lanes save.
    constexpr std::int64_t min_share = 256;
    if (!is_beyond_kokkos && (box.size() < min_share * exec.concurrency() || has_own_tiles(policy)))
      return false;
    reduce_box_on_host(name, exec, box, Chosen(functor, results...), addresses());
  } else {
    // Kokkos waits for combined results wherever they go.
    const bool waits =
        sizeof...(Results) > 1 || (Target<std::remove_const_t<Results>>::waits(results) && ...);
    if ((!waits && !Where::reaches_all) || is_capturing(exec)) return false;
    Launcher launcher(exec);
    reduce_box_on_device(name, launcher, box, Chosen(functor, results...), addresses(), waits);
  }
  return true;
}

}  // namespace stiva::detail::reduction
