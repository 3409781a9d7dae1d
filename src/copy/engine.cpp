// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/copy/engine.hpp>

#include <algorithm>

#include "copy/route.hpp"

namespace stiva::detail::copying {
namespace {

/// Both sides are within the instance's reach, and are walked in the order of `to`.
template <class Exec>
void apply(const char* label, const Exec& exec, const Elementwise& code, const Array& to, const Array& from) {
  const Plan plan = make_plan(to.shape, from.shape);
  if constexpr (is_device<Exec>) {
    code.on_device(exec, to.data, from.data, plan);
  } else {
    const std::int64_t task_length = host_task_length(plan.size, to.element_size, exec.concurrency());
    const auto task = [&](std::int64_t index) {
      for_each_run(plan, index * task_length, std::min((index + 1) * task_length, plan.size),
                   [&](Offsets at, std::int64_t length) {
                     code.on_host(to.data + at.x * to.element_size, from.data + at.y * from.element_size,
                                  plan.stride[0], length);
                   });
    };
    run_tasks(label, exec, divide_up(plan.size, task_length), TaskRef::to(task));
  }
}

/// Kokkos zeroes with the device's memset, which starts sooner than a kernel. False if that does not apply.
template <class Exec>
bool try_memset([[maybe_unused]] const Exec& exec, [[maybe_unused]] const Operand& to,
                [[maybe_unused]] const std::byte* value) {
  if constexpr (is_device<Exec>) {
    const auto is_zero = [](std::byte part) { return part == std::byte{}; };
    if (to.place == Place::Device && is_dense(to.shape) &&
        std::all_of(value, value + to.element_size, is_zero)) {
      Kokkos::deep_copy(exec, bytes_view<DeviceSpace>(to.data, bytes_in(to)), char{});
      return true;
    }
  }
  return false;
}

/// Calls `work` with an instance that reaches memory at that place, in the order of exec.
template <class Exec, class Work>
void run_at(const char* caller, const Exec& exec, Place place, const Work& work) {
  if (is_device<Exec> ? place != Place::Host : place != Place::Device) return work(exec);
  refuse_if_capturing(caller, exec);
  fence(exec);
  if constexpr (is_device<Exec>) {
    const HostExec host;
    work(host);
    fence(host);
  } else {
    work(default_instance());
    fence(default_instance());
  }
}

/// Converts where `to` and `from` are both within reach and in one order. Otherwise it converts piece by
/// piece in staging memory of the instance, and a copy moves or rearranges the pieces.
template <class Exec>
void convert_on(const char* caller, const Exec& exec, const Operand& to, const Operand& from,
                const Elementwise& converter) {
  const auto is_near = [](const Operand& side) { return !is_device<Exec> || side.place != Place::Host; };
  const bool is_reached = is_near(to) && is_near(from);
  const Plan plan = make_plan(to.shape, from.shape);
  const bool keeps_order = std::none_of(plan.stride, plan.stride + plan.rank, [&](const Offsets& stride) {
    return is_shorter(stride.y, plan.stride[0].y);
  });
  if (is_reached && (keeps_order || is_capturing(exec)))
    return apply("stiva::convert", exec, converter, to, from);
  refuse_if_capturing(caller, exec);

  const bool converts_first = is_near(from);
  const Operand& moved = converts_first ? to : from;
  for_each_piece(moved, converts_first ? from : to, [&](const Array& far, const Array& near) {
    Workspace<Exec> workspace(exec);
    Operand piece = moved, staged = moved;
    static_cast<Array&>(piece) = far;
    staged.shape = packed(near.shape);
    staged.data = static_cast<std::byte*>(workspace.device(bytes_in(far), "stiva::deep_copy"));
    staged.place = is_device<Exec> ? Place::Device : Place::Host;
    const CopyKind kind = is_one_run(far.shape, staged.shape) ? CopyKind::OneRun : CopyKind::Strided;
    if (converts_first) {
      apply("stiva::convert", exec, converter, staged, near);
      route(caller, exec, piece, staged, kind);
    } else {
      route(caller, exec, staged, piece, kind);
      apply("stiva::convert", exec, converter, near, staged);
    }
  });
}

}  // namespace

template <int Index>
void Engine<Index>::convert(const char* caller, const Backend<Index>& exec, const Operand& to,
                            const Operand& from, const Elementwise& converter, bool waits) {
  if (waits) refuse_if_capturing(caller, exec);
  const CopyKind kind = check_copy(caller, to, from, true);
  if (kind != CopyKind::Nothing) {
    run_at(caller, exec, std::max(to.place, from.place),
           [&](const auto& instance) { convert_on(caller, instance, to, from, converter); });
    record_copy(to, from, kind);
  }
  if (waits) fence(exec);
}

template <int Index>
void Engine<Index>::fill(const char* caller, const Backend<Index>& exec, const Operand& to, const void* value,
                         const Elementwise& filler, bool waits) {
  if (waits) refuse_if_capturing(caller, exec);
  check_operand(caller, to, true);
  if (!is_empty(to.shape) && !try_memset(exec, to, static_cast<const std::byte*>(value))) {
    // With elements of no size, every offset leads to the one value.
    const Array from{static_cast<std::byte*>(const_cast<void*>(value)), 0, to.shape};
    run_at(caller, exec, to.place,
           [&](const auto& instance) { apply("stiva::fill", instance, filler, to, from); });
  }
  if (waits) fence(exec);
}

template <int Index>
void Engine<Index>::copy(const char* caller, const Backend<Index>& exec, const Operand& to,
                         const Operand& from) {
  const CopyKind kind = check_copy(caller, to, from);
  if (kind == CopyKind::Nothing) return;
  route(caller, exec, to, from, kind);
  record_copy(to, from, kind);
}

template <int Index>
void Engine<Index>::copy_and_wait(const char* caller, const Backend<Index>& exec, const Operand& to,
                                  const Operand& from) {
  refuse_if_capturing(caller, exec);
  copy(caller, exec, to, from);
  fence(exec);
}

template <int Index>
void Engine<Index>::clone(const Backend<Index>& exec, bool is_reachable, const Array& to, const Array& from) {
  if (is_empty(to.shape)) return;
  if (is_reachable) return rearrange(exec, to, from);
  fence(exec);
  copy_on_host_now(to, from, CopyKind::Strided);
}

template <int Index>
void Engine<Index>::wait(const char* caller, const Backend<Index>& exec) {
  refuse_if_capturing(caller, exec);
  fence(exec);
}

template struct Engine<0>;
template struct Engine<1>;
template struct Engine<2>;

}  // namespace stiva::detail::copying
