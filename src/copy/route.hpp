// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstring>

#include <stiva/detail/copy/engine.hpp>
#include <stiva/detail/memory/workspace.hpp>

#include "copy/checks.hpp"
#include "copy/kernels.hpp"

// Routes a copy by where its two sides lie.

namespace stiva::detail::copying {

/// Bounds the staging memory, and is enough to hide the cost of starting a transfer.
inline constexpr std::int64_t largest_piece = std::int64_t{32} << 20;

template <class Exec>
void fence([[maybe_unused]] const Exec& exec) {
  if constexpr (!is_synchronous<Exec>) exec.fence(fence_name);
}

template <class Space>
auto bytes_view(std::byte* data, std::int64_t bytes) {
  return Kokkos::View<char*, Space, Kokkos::MemoryTraits<Kokkos::Unmanaged>>(reinterpret_cast<char*>(data),
                                                                             static_cast<std::size_t>(bytes));
}

/// One Kokkos::deep_copy of contiguous bytes.
template <class ToSpace, class FromSpace, class Exec>
void copy_run(const Exec& exec, const Array& to, const Array& from) {
  const std::int64_t bytes = bytes_in(to);
  Kokkos::deep_copy(exec, bytes_view<ToSpace>(to.data, bytes), bytes_view<FromSpace>(from.data, bytes));
}

/// Both sides are within the instance's reach.
template <class Exec>
void copy_within(const Exec& exec, const Array& to, const Array& from, CopyKind kind) {
  if constexpr (is_synchronous<Exec>) {
    // Kokkos::deep_copy's overhead is more than a short memcpy takes. With a tool loaded, it must report the
    // copy.
    constexpr std::int64_t short_copy = 32 << 10;
    if (kind == CopyKind::Contiguous && bytes_in(to) <= short_copy && !Kokkos::Tools::profileLibraryLoaded())
      return static_cast<void>(std::memcpy(to.data, from.data, static_cast<std::size_t>(bytes_in(to))));
  }
  // Kokkos would hand Serial's copy to the parallel host back end.
  if constexpr (std::is_same_v<Exec, DeviceExec> || std::is_same_v<Exec, HostExec>) {
    using Space = typename Exec::memory_space;
    if (kind == CopyKind::Contiguous) return copy_run<Space, Space>(exec, to, from);
  }
  rearrange(exec, to, from);
}

inline void copy_on_host_now(const Array& to, const Array& from, CopyKind kind) {
  const HostExec host;
  copy_within(host, to, from, kind);
  fence(host);
}

/// Cuts two arrays of the same extents alike, and calls `visit` with each pair of pieces. The cuts go across
/// the slowest dimensions of `first`, so that if it is dense, its pieces are too.
template <class Visit>
void cut_into_pieces(std::int64_t piece_bytes, const Array& first, const Array& second, const Visit& visit) {
  const std::int64_t bytes = bytes_in(first);
  if (bytes <= std::max(piece_bytes, first.element_size)) return visit(first, second);
  const auto order = stride_order(first.shape);
  int i = first.shape.rank - 1;
  while (first.shape.extent[order[i]] == 1) --i;
  const int slowest = order[i];
  const std::int64_t extent = first.shape.extent[slowest];
  const std::int64_t step = std::max<std::int64_t>(piece_bytes / (bytes / extent), 1);
  for (std::int64_t begin = 0; begin < extent; begin += step) {
    const std::int64_t count = std::min(step, extent - begin);
    cut_into_pieces(piece_bytes, slice(first, slowest, begin, count), slice(second, slowest, begin, count),
                    visit);
  }
}

/// Staging counts against the pool's limit. Where that refuses it, the copy starts again in small pieces.
template <class Visit>
void for_each_piece(const Array& first, const Array& second, const Visit& visit) {
  try {
    cut_into_pieces(largest_piece, first, second, visit);
  } catch (const OutOfMemory&) {
    cut_into_pieces(largest_uncounted_workspace, first, second, visit);
  }
}

/// At least one side is on the device. Returns true if it has waited for the copy.
bool copy_with_device(const char* caller, const DeviceExec& exec, const Operand& to, const Operand& from,
                      CopyKind kind);

/// Queues a copy that has been checked. Returns true if the copy and the instance's earlier work are known to
/// be complete, so that a caller who waits can skip its fence.
template <class Exec>
bool route(const char* caller, const Exec& exec, const Operand& to, const Operand& from, CopyKind kind) {
  if constexpr (is_device<Exec>) {
    if (is_device_side(to.place) || is_device_side(from.place))
      return copy_with_device(caller, exec, to, from, kind);
    refuse_if_capturing(caller, exec);
    fence(exec);
    copy_on_host_now(to, from, kind);
  } else if (to.place != Place::Device && from.place != Place::Device) {
    copy_within(exec, to, from, kind);
  } else {
    // A host instance cannot queue work on the device, so the default instance copies, and the host waits.
    fence(exec);
    if (!copy_with_device(caller, default_instance(), to, from, kind)) fence(default_instance());
  }
  return false;
}

}  // namespace stiva::detail::copying
