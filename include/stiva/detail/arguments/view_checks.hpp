// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include <stiva/detail/backend/device.hpp>
#include <stiva/detail/layout/value_types.hpp>
#include <stiva/detail/layout/view_kinds.hpp>
#include <stiva/detail/support/settings.hpp>

// The checks that algorithms make of their Views. All throw std::invalid_argument, and `caller` starts the
// message.

namespace stiva::detail {

/// A View's name in a message. Scratch and buffers are unmanaged Views, so only the pool knows their labels.
STIVA_API std::string view_name(std::string_view label, const void* data);
/// `"u" (2 x 3)`
STIVA_API std::string describe_view(std::string_view label, const Array& array);

template <class View>
std::string describe_view(const View& view) {
  return describe_view(view.label(), array_of(view));
}

[[noreturn]] STIVA_API void refuse(std::string_view caller, const std::string& reason);
[[noreturn]] STIVA_API void throw_inaccessible(std::string_view caller, std::string_view execution_space,
                                               const void* pointer, std::string_view label);

/// Throws if two outputs are one element, or if an output is an input. A null `input` is not compared.
STIVA_API void check_no_overlap(const char* function, const Array* input, const Array& output);
STIVA_API void check_outputs_apart(const char* function, std::string_view label, const Array& output,
                                   std::string_view other_label, const Array& other);

template <class Exec>
Accessibility accessibility_of([[maybe_unused]] const Exec& exec, const void* pointer) {
  if (pointer == nullptr) return Accessibility::No;
  if constexpr (is_device<Exec>) {
    return backend::accessibility(exec, pointer);
  } else {
    const MemoryKind kind = backend::memory_kind(pointer);
    if (kind == MemoryKind::Unknown) return Accessibility::Unknown;
    return kind == MemoryKind::Device && !is_host_accessible<DeviceSpace> ? Accessibility::No
                                                                          : Accessibility::Yes;
  }
}

/// Throws if exec surely cannot reach the pointer. Null, an empty View's data, passes.
template <class Exec>
void check_pointer(const Exec& exec, std::string_view caller, const void* pointer, std::string_view label) {
  if (pointer != nullptr && accessibility_of(exec, pointer) == Accessibility::No)
    throw_inaccessible(caller, Exec::name(), pointer, label);
}

/// Checks that `exec` can reach the View: by its type, and under STIVA_CHECK by its pointer too.
template <class Exec, class View>
void check_reachable(const char* caller, const Exec& exec, const View& view) {
  static_assert(Kokkos::SpaceAccessibility<Exec, typename View::memory_space>::accessible,
                "stiva reductions: the instance must be able to reach the memory space of every View, the "
                "result's too");
  if (view.data() == nullptr && !is_empty(shape_of(view)))
    refuse(caller, describe_view(view) + " is not allocated");
  if (settings().check && view.size() != 0) check_pointer(exec, caller, view.data(), view.label());
}

template <class Result, class Exec, class View>
void check_output(const char* caller, const Exec& exec, const View& view) {
  static_assert(!std::is_const_v<typename View::value_type>,
                "stiva reductions: the result must not be const");
  static_assert(ConvertsTo<ElementOf<View>, Result>,
                "stiva reductions: the result View must be able to hold what the reduction returns");
  if (view.data() == nullptr) refuse(caller, "the View for the result is not allocated");
  check_reachable(caller, exec, view);
}

/// Checks a DynRankView's rank. The caller checks that of other types with a static_assert.
template <class View>
void check_rank([[maybe_unused]] const char* caller, [[maybe_unused]] const View& view,
                [[maybe_unused]] int rank) {
  if constexpr (DynRankViewKind<View>) {
    if (rank_of(view) != rank)
      refuse(caller, describe_view(view) + " must have rank " + std::to_string(rank));
  }
}

/// For a reduction by segment or by key. `indices` holds the offsets or the keys.
template <class Result, class Exec, class Values, class Indices, class Out>
void check_grouping(const char* caller, const Exec& exec, const Values& values, const Indices& indices,
                    const Out& out) {
  static_assert(may_have_rank<Values>(1) && may_have_rank<Indices>(1) && may_have_rank<Out>(1),
                "stiva reductions: with segments or keys, every View must have rank 1");
  static_assert(std::is_integral_v<ElementOf<Indices>>, "stiva reductions: offsets and keys are integers");
  check_rank(caller, values, 1);
  check_rank(caller, indices, 1);
  check_rank(caller, out, 1);
  check_reachable(caller, exec, indices);
  if (out.extent(0) == 0) return;
  check_output<Result>(caller, exec, out);
  for (const Array& input : {array_of(values), array_of(indices)})
    check_no_overlap(caller, is_empty(input.shape) ? nullptr : &input, array_of(out));
}

template <class X, class Y>
void check_same_extents(const char* caller, const X& x, const Y& y) {
  if (!same_extents(shape_of(x), shape_of(y)))
    refuse(caller, "the extents of " + describe_view(x) + " and " + describe_view(y) + " differ");
}

}  // namespace stiva::detail
