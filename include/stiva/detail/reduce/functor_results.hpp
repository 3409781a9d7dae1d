// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/reduce/checks.hpp>
#include <stiva/detail/reduce/functor_axes.hpp>
#include <stiva/detail/reduce/functor_terms.hpp>
#include <stiva/detail/reduce/run_segments.hpp>
#include <stiva/reduce_results.hpp>

// stiva::parallel_reduce with many results: checks its arguments, and runs it on the engines of the named
// reductions.

namespace stiva::detail::reduction {

template <AnyView Out>
Out view_in(const Out& out) {
  return out;
}
template <class Reducer, class Out>
Out view_in(const Each<Reducer, Out>& each) {
  return each.out;
}

template <class Tag, class Functor, class Results>
auto rules_for_each(const Functor& functor, [[maybe_unused]] const Results& results) {
  using Value = ElementOf<std::remove_cvref_t<decltype(view_in(results))>>;
  static_assert(PlainValue<Value> && sizeof(Value) <= max_value_bytes && !ReducesArray<Functor>,
                "stiva::parallel_reduce: along axes and by segment, a value has at most 512 bytes, a default "
                "constructor and no destructor; for an array, use a struct");
  if constexpr (AnyView<Results>) {
    static_assert(has_portable_members<Functor, Tag, Value>,
                  "stiva::parallel_reduce: the functor's init, join and final must be const, and take the "
                  "output's value type by reference");
    return Rules<Tag, Functor, Value>(functor, Value());
  } else {
    using Reducer = std::remove_cvref_t<decltype(keeping_nan(results.reducer))>;
    static_assert(std::is_same_v<ValueOf<Reducer>, Value>,
                  "stiva::each: the View must hold the reducer's value_type");
    static_assert(has_portable_members<Reducer, void, Value>,
                  "stiva::each: the reducer's init, join and final must be const, and take its value_type by "
                  "reference");
    return Rules<Tag, Functor, Reducer>(functor, keeping_nan(results.reducer));
  }
}

template <class Policy, int... Dimensions, class Functor, class Results>
void reduce_functor_along(const std::string& label, const Policy& policy, Axes<Dimensions...> /*axes*/,
                          const Functor& functor, const Results& results) {
  static_assert(
      requires { box_of(policy); },
      "stiva::parallel_reduce: axes are those of an MDRangePolicy or a RangePolicy");
  using Exec = typename Policy::execution_space;
  using Box = decltype(box_of(policy));
  const auto& out = view_in(results);
  using Out = std::remove_cvref_t<decltype(out)>;
  constexpr unsigned mask = mask_of<Box::rank, Dimensions...>();
  static_assert(may_have_rank<Out>(Box::rank - sizeof...(Dimensions)),
                "stiva::parallel_reduce: the output's rank must be the policy's, less the number of axes");

  const Box box = box_of(policy);
  const AxisPlan plan = checked_axis_plan<ElementOf<Out>>(
      parallel_reduce_name, policy.space(), box.shape(), Shape(), mask, out,
      [&] { return "the policy of " + quote(label) + " (" + extents_text(box.shape()) + ")"; });
  if (plan.kept.size == 0) return;

  const Shape out_shape = shape_of(out);
  Kokkos::Array<std::int64_t, Box::rank> out_stride{};
  for (int d = 0, kept = 0; d < Box::rank; ++d) {
    if ((mask >> d & 1) == 0) out_stride[Box::from_policy(d)] = out_shape.stride[kept++];
  }
  using Chosen = decltype(rules_for_each<typename Policy::work_tag>(functor, results));
  const FunctorAxes<Box, mask_of<Box::rank, Box::from_policy(Dimensions)...>(), Chosen> work{
      box, plan.reduced.size, out.data(), out_stride,
      rules_for_each<typename Policy::work_tag>(functor, results)};
  const std::string& name = label.empty() ? std::string(parallel_reduce_name) : label;
  if constexpr (is_device<Exec>) {
    Launcher launcher(policy.space());
    reduce_functor_axes_on_device(name, launcher, plan, work);
  } else {
    run_axes_on_host(name.c_str(), policy.space(), functor_host_schedule(plan), plan.kept.size, work);
  }
}

template <class Exec, class OffsetsView, class Functor, class Results>
void reduce_functor_by_segment(const std::string& label, const Exec& exec, const OffsetsView& offsets,
                               const Functor& functor, const Results& results) {
  const auto& out = view_in(results);
  using Index = ElementOf<OffsetsView>;
  using Terms = FunctorTerms<decltype(rules_for_each<void>(functor, results)), Index>;
  // There is no View of values to check, so the offsets are passed twice.
  if (!check_segments<typename Terms::State>(parallel_reduce_name, exec, offsets, offsets, out)) return;
  const std::string& name = label.empty() ? std::string(parallel_reduce_name) : label;
  with_faults(parallel_reduce_name, name, out.data(), exec, [&](const Faults& faults) {
    const SegmentJob<Terms, Index> job{{rules_for_each<void>(functor, results)},
                                       {sequence_of(offsets), unknown_count},
                                       sequence_of(out),
                                       faults};
    reduce_segments(name.c_str(), exec, job);
  });
}

}  // namespace stiva::detail::reduction
