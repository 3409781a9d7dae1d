// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/copy/engine.hpp>

#include <algorithm>
#include <cstring>

#include <stiva/detail/copy/elementwise.hpp>

#include "copy/accounting.hpp"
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

template <class Exec>
void fill_elements(const Exec& exec, const Elementwise& filler, const Array& to, const void* value) {
  // The source's element size is 0, so every offset leads to the one value.
  apply("stiva::fill", exec, filler, to, {static_cast<std::byte*>(const_cast<void*>(value)), 0, to.shape});
}

/// Uses memset, which is the fastest on the host, and starts sooner than a kernel on a device.
template <class Exec>
void zero_bytes(const Exec& exec, std::byte* data, std::int64_t bytes) {
  if constexpr (is_device<Exec>) {
    Kokkos::deep_copy(exec, bytes_view<DeviceSpace>(data, bytes), char{});
  } else {
    const auto zero = [](std::byte* to, const std::byte*, Offsets, std::int64_t length) {
      std::memset(to, 0, static_cast<std::size_t>(length));
    };
    fill_elements(exec, {zero, nullptr, false}, run_of(data, 1, bytes), nullptr);
  }
}

template <class Exec>
void fill_on(const Exec& exec, const Elementwise& filler, const Array& to, const std::byte* value) {
  if (!is_dense(to.shape)) return fill_elements(exec, filler, to, value);
  const std::int64_t size = to.element_size, bytes = bytes_in(to);
  if (std::all_of(value, value + size, [](std::byte part) { return part == std::byte{}; }))
    return zero_bytes(exec, to.data, bytes);

  // Narrow stores do not reach the memory's bandwidth, so repeat the value in 16-byte words. A remainder
  // needs a second launch, which is worth it only in a long fill.
  constexpr std::int64_t width = 16, long_fill = std::int64_t{16} << 20;
  const std::int64_t rest = bytes % width;
  const bool is_aligned = width % size == 0 && reinterpret_cast<std::uintptr_t>(to.data) % width == 0;
  if (!is_aligned || (rest != 0 && bytes < long_fill)) return fill_elements(exec, filler, to, value);
  Bytes<width, width> word{};
  for (std::int64_t at = 0; at < width; at += size)
    std::memcpy(reinterpret_cast<std::byte*>(&word) + at, value, static_cast<std::size_t>(size));
  fill_elements(exec, copying::filler<Bytes<width, width>>(), run_of(to.data, width, bytes / width), &word);
  if (rest != 0) fill_elements(exec, filler, run_of(to.data + bytes - rest, size, rest / size), value);
}

/// Calls `work` with an instance that can access memory at `place`. If that is not `exec`, it waits for
/// `exec` first and for the work afterwards.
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

/// Converts directly if the instance can access both sides and they have the same order of dimensions.
/// Otherwise the kernel converts between one side and staging memory, piece by piece, and a plain copy moves
/// or transposes each piece to or from the other side.
template <class Exec>
void convert_on(const char* caller, const Exec& exec, const Operand& to, const Operand& from,
                const Elementwise& converter) {
  const auto is_accessible = [](const Operand& side) {
    return !is_device<Exec> || side.place != Place::Host;
  };
  const Plan plan = make_plan(to.shape, from.shape);
  const bool keeps_order = std::none_of(plan.stride, plan.stride + plan.rank, [&](const Offsets& stride) {
    return is_shorter(stride.y, plan.stride[0].y);
  });
  if (is_accessible(to) && is_accessible(from) && (keeps_order || is_capturing(exec)))
    return apply("stiva::convert", exec, converter, to, from);
  refuse_if_capturing(caller, exec);

  const bool converts_first = is_accessible(from);
  const Operand& copied = converts_first ? to : from;
  for_each_piece(
      copied, converts_first ? from : to, [&](const Array& copied_piece, const Array& converted_piece) {
        Workspace<Exec> workspace(exec);
        Operand piece = copied, staged = copied;
        static_cast<Array&>(piece) = copied_piece;
        staged.shape = packed(converted_piece.shape);
        staged.data = static_cast<std::byte*>(workspace.device(bytes_in(copied_piece), "stiva::deep_copy"));
        staged.place = is_device<Exec> ? Place::Device : Place::Host;
        const CopyKind kind =
            is_contiguous_copy(copied_piece.shape, staged.shape) ? CopyKind::Contiguous : CopyKind::Strided;
        if (converts_first) {
          if (converter.reads_destination) route(caller, exec, staged, piece, kind);
          apply("stiva::convert", exec, converter, staged, converted_piece);
          route(caller, exec, piece, staged, kind);
        } else {
          route(caller, exec, staged, piece, kind);
          apply("stiva::convert", exec, converter, converted_piece, staged);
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
  if (!is_empty(to.shape))
    run_at(caller, exec, to.place, [&](const auto& instance) {
      fill_on(instance, filler, to, static_cast<const std::byte*>(value));
    });
  if (waits) fence(exec);
}

template <int Index>
bool Engine<Index>::copy(const char* caller, const Backend<Index>& exec, const Operand& to,
                         const Operand& from) {
  const CopyKind kind = check_copy(caller, to, from);
  if (kind == CopyKind::Nothing) return false;
  const bool has_waited = route(caller, exec, to, from, kind);
  record_copy(to, from, kind);
  return has_waited;
}

template <int Index>
void Engine<Index>::copy_and_wait(const char* caller, const Backend<Index>& exec, const Operand& to,
                                  const Operand& from) {
  refuse_if_capturing(caller, exec);
  if (!copy(caller, exec, to, from)) fence(exec);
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
