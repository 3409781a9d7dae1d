// SPDX-License-Identifier: Apache-2.0
// Routes a copy by where its two sides lie. The link between host and device carries contiguous bytes best,
// so a strided side is packed or unpacked at its own end.
#include <stiva/detail/copy/engine.hpp>

#include <algorithm>
#include <string>

#include <stiva/buffer.hpp>
#include <stiva/detail/runtime/view_checks.hpp>
#include <stiva/detail/runtime/workspace.hpp>

#include "copy/checks.hpp"
#include "copy/kernels.hpp"

namespace stiva::detail::copying {
namespace {

/// Bounds the staging memory, and is enough to hide the cost of starting a transfer.
constexpr std::int64_t largest_piece = std::int64_t{32} << 20;
/// Below this, one kernel that reaches into pinned memory is sooner done than a kernel and a transfer.
constexpr std::int64_t bytes_worth_staging = std::int64_t{1} << 20;

template <class Exec>
void refuse_if_capturing(const char* caller, const Exec& exec) {
  if (is_capturing(exec))
    throw MisuseError(std::string(caller) + ": this call waits for its stream, which is capturing a graph");
}

template <class Exec>
void fence([[maybe_unused]] const Exec& exec) {
  if constexpr (!is_synchronous<Exec>) exec.fence("stiva::copy");
}

template <class ToSpace, class FromSpace, class Exec>
void copy_run(const Exec& exec, const Array& to, const Array& from) {
  using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;
  const auto bytes = static_cast<std::size_t>(bytes_in(to));
  Kokkos::deep_copy(exec, Kokkos::View<char*, ToSpace, Unmanaged>(reinterpret_cast<char*>(to.data), bytes),
                    Kokkos::View<char*, FromSpace, Unmanaged>(reinterpret_cast<char*>(from.data), bytes));
}

/// Both sides are within the instance's reach.
template <class Exec>
void copy_within(const Exec& exec, const Array& to, const Array& from, CopyKind kind) {
  // Kokkos would hand Serial's copy to the parallel host back end.
  if constexpr (std::is_same_v<Exec, DeviceExec> || std::is_same_v<Exec, HostExec>) {
    using Space = typename Exec::memory_space;
    if (kind == CopyKind::OneRun) return copy_run<Space, Space>(exec, to, from);
  }
  rearrange(exec, to, from);
}

void copy_on_host_now(const Array& to, const Array& from, CopyKind kind) {
  const HostExec host;
  copy_within(host, to, from, kind);
  fence(host);
}

/// Cuts across the host's slowest dimensions, so that the pieces of a dense side are dense.
template <class Visit>
void cut_into_pieces(std::int64_t piece_bytes, const Array& host, const Array& device, const Visit& visit) {
  const std::int64_t bytes = bytes_in(host);
  if (bytes <= std::max(piece_bytes, host.element_size)) return visit(host, device);
  const auto order = stride_order(host.shape);
  int i = host.shape.rank - 1;
  while (host.shape.extent[order[i]] == 1) --i;
  const int slowest = order[i];
  const std::int64_t extent = host.shape.extent[slowest];
  const std::int64_t step = std::max<std::int64_t>(piece_bytes / (bytes / extent), 1);
  for (std::int64_t first = 0; first < extent; first += step) {
    const std::int64_t count = std::min(step, extent - first);
    cut_into_pieces(piece_bytes, slice(host, slowest, first, count), slice(device, slowest, first, count),
                    visit);
  }
}

/// Staging counts against the pool's limit. Where that refuses it, the copy starts again in small pieces.
template <class Visit>
void for_each_piece(const Array& host, const Array& device, const Visit& visit) {
  try {
    cut_into_pieces(largest_piece, host, device, visit);
  } catch (const OutOfMemory&) {
    cut_into_pieces(largest_uncounted_workspace, host, device, visit);
  }
}

/// The two ends of the transfer of one piece: each the user's own memory if that is packed, or else staging.
class Link {
 public:
  Link(const DeviceExec& exec, const Array& host, const Array& device)
      : workspace_(exec), host_end{nullptr, host.element_size, packed(host.shape)}, device_end(host_end) {
    const auto bytes = static_cast<std::size_t>(bytes_in(host));
    if (!is_dense(host.shape)) pinned_ = make_pinned_buffer<std::byte*>(exec, "stiva::deep_copy", bytes);
    host_end.data = pinned_ ? pinned_.data() : host.data;
    device_end.data = is_one_run(device.shape, device_end.shape)
                          ? device.data
                          : static_cast<std::byte*>(workspace_.device(bytes, "stiva::deep_copy"));
  }

 private:
  Workspace<DeviceExec> workspace_;
  Buffer<std::byte*, PinnedSpace> pinned_;

 public:
  Array host_end;
  Array device_end;
};

void upload_in_pieces(const DeviceExec& exec, const Array& to, const Array& from) {
  for_each_piece(from, to, [&](const Array& host, const Array& device) {
    const Link link(exec, host, device);
    if (link.host_end.data != host.data) copy_on_host_now(link.host_end, host, CopyKind::Strided);
    copy_run<DeviceSpace, Kokkos::HostSpace>(exec, link.device_end, link.host_end);
    if (link.device_end.data != device.data) rearrange(exec, device, link.device_end);
  });
}

void download_in_pieces(const DeviceExec& exec, const Array& to, const Array& from) {
  for_each_piece(to, from, [&](const Array& host, const Array& device) {
    const Link link(exec, host, device);
    if (link.device_end.data != device.data) rearrange(exec, link.device_end, device);
    copy_run<Kokkos::HostSpace, DeviceSpace>(exec, link.host_end, link.device_end);
    if (link.host_end.data == host.data) return;
    fence(exec);
    copy_on_host_now(host, link.host_end, CopyKind::Strided);
  });
}

void copy_in_pieces(const DeviceExec& exec, const Operand& to, const Operand& from) {
  if (is_device_side(to.place))
    upload_in_pieces(exec, to, from);
  else
    download_in_pieces(exec, to, from);
}

/// A kernel can reach pinned memory, so this needs neither a wait nor, at a pinch, memory.
void copy_strided_with_pinned(const DeviceExec& exec, const Operand& to, const Operand& from) {
  const Array& host = is_device_side(to.place) ? from : to;
  if (bytes_in(host) >= bytes_worth_staging && is_dense(host.shape) && !is_capturing(exec)) {
    try {
      return copy_in_pieces(exec, to, from);
    } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch): the kernel does it all instead
    }
  }
  rearrange(exec, to, from);
}

void upload_from_host_space(const char* caller, const DeviceExec& exec, const Operand& to,
                            const Operand& from, CopyKind kind) {
  // Memory beyond the device's reach is read before the driver returns, and is written by no queued work.
  // But a HostSpace View may point into pinned memory, and some devices reach all of the host's.
  const auto is_read_in_order = [&] { return accessibility_of(exec, from.data) != Accessibility::No; };
  if (is_capturing(exec) && is_read_in_order()) refuse_if_capturing(caller, exec);
  if (kind == CopyKind::OneRun) {
    copy_run<DeviceSpace, Kokkos::HostSpace>(exec, to, from);
  } else {
    if (!is_dense(from.shape) && is_read_in_order()) fence(exec);
    upload_in_pieces(exec, to, from);
  }
  if (is_read_in_order()) fence(exec);  // asked only now, while the device is at work
}

/// At least one side is on the device.
void copy_with_device(const char* caller, const DeviceExec& exec, const Operand& to, const Operand& from,
                      CopyKind kind) {
  if (is_device_side(to.place) && is_device_side(from.place))
    copy_within(exec, to, from, kind);
  else if (from.place == Place::Host)
    upload_from_host_space(caller, exec, to, from, kind);
  else if (kind == CopyKind::OneRun && from.place == Place::Pinned)
    copy_run<DeviceSpace, Kokkos::HostSpace>(exec, to, from);
  else if (kind == CopyKind::OneRun)
    copy_run<Kokkos::HostSpace, DeviceSpace>(exec, to, from);
  else if (to.place == Place::Host)
    download_in_pieces(exec, to, from);
  else
    copy_strided_with_pinned(exec, to, from);
}

template <class Exec>
void route(const char* caller, const Exec& exec, const Operand& to, const Operand& from, CopyKind kind) {
  if constexpr (is_device<Exec>) {
    if (is_device_side(to.place) || is_device_side(from.place))
      return copy_with_device(caller, exec, to, from, kind);
    refuse_if_capturing(caller, exec);
    fence(exec);
    copy_on_host_now(to, from, kind);
  } else {
    if (to.place != Place::Device && from.place != Place::Device) return copy_within(exec, to, from, kind);
    // A host instance cannot order the device's kind, so the whole copy is made here and now.
    fence(exec);
    copy_with_device(caller, default_instance(), to, from, kind);
    fence(default_instance());
  }
}

/// Both sides are within the instance's reach, and are walked in the order of `to`.
template <class Exec>
void apply(const char* label, const Exec& exec, const Elementwise& code, const Array& to, const Array& from) {
  const Plan plan = make_plan(to.shape, from.shape);
  if constexpr (is_device<Exec>) {
    code.on_device(exec, to.data, from.data, plan);
  } else {
    const std::int64_t task_length = divide_up(host_task_bytes, to.element_size);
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
  if (!is_empty(to.shape)) {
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
