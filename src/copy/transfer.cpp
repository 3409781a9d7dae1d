// SPDX-License-Identifier: Apache-2.0
// The link between host and device carries contiguous bytes of pinned memory best. So a strided side is
// packed or unpacked at its own end, and HostSpace goes through pinned pieces.
#include <stiva/detail/copy/transfer.hpp>

#include <vector>

#include <stiva/buffer.hpp>
#include <stiva/detail/arguments/view_checks.hpp>
#include <stiva/detail/launch/mailbox.hpp>

#include "copy/helper_threads.hpp"
#include "copy/route.hpp"

namespace stiva::detail::copying {
namespace {

enum class Direction { Upload, Download };

/// Queues the transfer of one piece. Its host end is dense.
void transfer(const DeviceExec& exec, Direction direction, const Array& host, const Array& device) {
  const auto send = [&](const Array& device_end) {
    if (direction == Direction::Upload)
      copy_run<DeviceSpace, Kokkos::HostSpace>(exec, device_end, host);
    else
      copy_run<Kokkos::HostSpace, DeviceSpace>(exec, host, device_end);
  };
  if (is_contiguous_copy(device.shape, host.shape)) return send(device);
  Workspace<DeviceExec> workspace(exec);
  Array staged = host;
  staged.data = static_cast<std::byte*>(workspace.device(bytes_in(host), "stiva::deep_copy"));
  if (direction == Direction::Download) rearrange(exec, staged, device);
  send(staged);
  if (direction == Direction::Upload) rearrange(exec, device, staged);
}

void transfer_in_pieces(const DeviceExec& exec, Direction direction, const Array& host, const Array& device) {
  for_each_piece(host, device, [&](const Array& host_piece, const Array& device_piece) {
    transfer(exec, direction, host_piece, device_piece);
  });
}

/// A copy through a ring of pinned slots. The host fills or empties one while the link carries the others.
class Pipeline {
 public:
  static constexpr std::size_t max_slots = 3;

  Pipeline(const DeviceExec& exec, const Array& host, const Array& device, std::int64_t piece_bytes)
      : exec_(exec) {
    cut_into_pieces(piece_bytes, host, device, [&](const Array& host_piece, const Array& device_piece) {
      pieces_.push_back({host_piece, device_piece});
      slot_bytes_ = std::max(slot_bytes_, static_cast<std::size_t>(bytes_in(host_piece)));
    });
    slots_ = std::min(pieces_.size(), max_slots);
    pinned_ = make_pinned_buffer<std::byte*>(exec, "stiva::deep_copy", slots_ * slot_bytes_);
  }

  void run(Direction direction) {
    const std::size_t count = pieces_.size();
    // Wait before waking the helpers, which would otherwise spin during the instance's earlier work.
    if (count > 1) fence(exec_);
    const HelperThreads helpers(count > 1);
    if (direction == Direction::Upload) {
      for (std::size_t piece = 0; piece < count; ++piece) {
        if (piece >= slots_) wait_for(piece - slots_);
        copy_on_host(helpers, slot_of(piece), pieces_[piece].host);
        start(direction, piece);
      }
    } else {
      for (std::size_t piece = 0; piece < slots_; ++piece) start(direction, piece);
      for (std::size_t piece = 0; piece < count; ++piece) {
        wait_for(piece);
        copy_on_host(helpers, pieces_[piece].host, slot_of(piece));
        if (piece + slots_ < count) start(direction, piece + slots_);
      }
    }
    // So that the next copy finds the slots free, and the pool makes no others.
    if (count > 1) fence(exec_);
  }

 private:
  struct Piece {
    Array host, device;
  };

  Array slot_of(std::size_t piece) const {
    const Array& host = pieces_[piece].host;
    return {pinned_.data() + piece % slots_ * slot_bytes_, host.element_size, packed(host.shape)};
  }

  void start(Direction direction, std::size_t piece) {
    transfer(exec_, direction, slot_of(piece), pieces_[piece].device);
    if (pieces_.size() > 1) marks_[piece % slots_] = DeviceStream(&exec_).mark();
  }

  void wait_for(std::size_t piece) const {
    if (const auto& mark = marks_[piece % slots_]) return mark->wait();
    fence(exec_);
  }

  static void copy_on_host(const HelperThreads& helpers, const Array& to, const Array& from) {
    constexpr std::int64_t task_bytes = 64 << 10;
    for_each_job(to, from, [&](const Job& job) {
      const std::int64_t length = task_bytes / job.word_size;
      const auto task = [&](std::int64_t index) { run_host_task(job, length, index); };
      helpers.run(host_task_count(job, length), TaskRef::to(task));
    });
  }

  const DeviceExec& exec_;
  std::vector<Piece> pieces_;
  std::size_t slots_ = 0, slot_bytes_ = 0;
  Buffer<std::byte*, PinnedSpace> pinned_;
  std::shared_ptr<pool::Mark> marks_[max_slots];
};

void transfer_through_pinned(const DeviceExec& exec, Direction direction, const Array& host,
                             const Array& device) {
  // Large pieces leave the first and the last with nothing to overlap, and small ones cost more calls of the
  // driver.
  const std::int64_t piece_bytes = std::clamp<std::int64_t>(bytes_in(host) / 4, 512 << 10, 8 << 20);
  try {
    Pipeline(exec, host, device, piece_bytes).run(direction);
  } catch (const OutOfMemory&) {
    Pipeline(exec, host, device, largest_uncounted_workspace / 4).run(direction);
  }
}

/// The driver stages pageable memory too, but on one thread.
bool try_pipeline(const DeviceExec& exec, Direction direction, const Array& host, const Array& device) {
  if (bytes_in(host) < min_staged_bytes || !machine_of(exec).stages_pageable_memory ||
      HelperThreads::count() == 0 || is_capturing(exec) ||
      backend::memory_kind(host.data) != MemoryKind::Unregistered)
    return false;
  try {
    transfer_through_pinned(exec, direction, host, device);
    return true;
  } catch (const OutOfMemory&) {
    return false;
  }
}

/// The driver stages a small copy in pinned memory too, but then waits as a fence does.
bool try_polling(const DeviceExec& exec, const Array& host, const Array& device) {
  const std::int64_t bytes = bytes_in(host);
  const bool is_whole_words = bytes % 4 == 0 && reinterpret_cast<std::uintptr_t>(device.data) % 4 == 0;
  // Polling detects each 4-byte word as it arrives. A tool must see the caller's copy and not the staged one,
  // and a copy into pinned memory need not wait at all.
  if (!is_whole_words || !machine_of(exec).can_poll || settings().check ||
      Kokkos::Tools::profileLibraryLoaded() || is_capturing(exec) ||
      backend::memory_kind(host.data) != MemoryKind::Unregistered)
    return false;
  try {
    Workspace<DeviceExec> workspace(exec);
    const auto count = static_cast<int>(divide_up(bytes, 8));
    auto* const words = static_cast<std::uint64_t*>(workspace.host_visible(count * sizeof(std::uint64_t)));
    const Array staged = run_of(words, 1, bytes);
    std::fill_n(words, count, unwritten_word);
    std::memset(staged.data + bytes, 0, bytes % 8);  // the copy leaves these bytes unwritten
    copy_run<Kokkos::HostSpace, DeviceSpace>(exec, staged, device);
    if (!poll_words(words, count)) fence(exec);
    std::memcpy(host.data, staged.data, bytes);
    return true;
  } catch (const OutOfMemory&) {
    return false;
  }
}

/// Never waits. A kernel can access pinned memory directly, so this also works without staging memory.
void copy_strided_with_pinned(const DeviceExec& exec, const Operand& to, const Operand& from) {
  // Below this, one kernel that reaches into pinned memory is sooner done than a kernel and a transfer.
  constexpr std::int64_t bytes_worth_staging = std::int64_t{1} << 20;
  const bool is_upload = is_device_side(to.place);
  const Array& host = is_upload ? from : to;
  if (bytes_in(host) >= bytes_worth_staging && is_dense(host.shape) && !is_capturing(exec)) {
    try {
      return transfer_in_pieces(exec, is_upload ? Direction::Upload : Direction::Download, host,
                                is_upload ? to : from);
    } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch): the kernel does it all instead
    }
  }
  rearrange(exec, to, from);
}

void copy_strided_with_host_space(const DeviceExec& exec, Direction direction, const Array& host,
                                  const Array& device) {
  if (!is_dense(host.shape)) return transfer_through_pinned(exec, direction, host, device);
  if (!try_pipeline(exec, direction, host, device)) transfer_in_pieces(exec, direction, host, device);
}

void upload_from_host_space(const char* caller, const DeviceExec& exec, const Operand& to,
                            const Operand& from, CopyKind kind) {
  // The caller may overwrite the source on return. The driver reads pageable memory before it returns, so
  // that needs no fence. But a HostSpace View may point into pinned memory, and some devices can access all
  // host memory. Such a source is read in stream order, and queued work may still be writing it.
  const auto is_read_in_stream_order = [&] { return accessibility_of(exec, from.data) != Accessibility::No; };
  if (is_capturing(exec) && is_read_in_stream_order()) refuse_if_capturing(caller, exec);
  if (kind == CopyKind::Contiguous) {
    copy_run<DeviceSpace, Kokkos::HostSpace>(exec, to, from);
  } else {
    if (!is_dense(from.shape) && is_read_in_stream_order()) fence(exec);
    copy_strided_with_host_space(exec, Direction::Upload, from, to);
  }
  if (is_read_in_stream_order()) fence(exec);  // queried late, to overlap the copy
}

}  // namespace

bool try_download(const DeviceExec& exec, void* to, const void* from, std::int64_t bytes) {
  const Array host = run_of(to, 1, bytes), device = run_of(from, 1, bytes);
  return bytes <= max_polled_bytes ? try_polling(exec, host, device)
                                   : try_pipeline(exec, Direction::Download, host, device);
}

bool try_upload(const DeviceExec& exec, void* to, const void* from, std::int64_t bytes) {
  return try_pipeline(exec, Direction::Upload, run_of(from, 1, bytes), run_of(to, 1, bytes));
}

bool copy_with_device(const char* caller, const DeviceExec& exec, const Operand& to, const Operand& from,
                      CopyKind kind) {
  if (kind == CopyKind::Contiguous) {
    if (to.place == Place::Host && from.place == Place::Device &&
        try_download(exec, to.data, from.data, bytes_in(to)))
      return true;
    if (to.place == Place::Device && from.place == Place::Host &&
        try_upload(exec, to.data, from.data, bytes_in(to)))
      return true;
  }
  if (is_device_side(to.place) && is_device_side(from.place))
    copy_within(exec, to, from, kind);
  else if (from.place == Place::Host)
    upload_from_host_space(caller, exec, to, from, kind);
  else if (kind == CopyKind::Contiguous && from.place == Place::Pinned)
    copy_run<DeviceSpace, Kokkos::HostSpace>(exec, to, from);
  else if (kind == CopyKind::Contiguous)
    copy_run<Kokkos::HostSpace, DeviceSpace>(exec, to, from);
  else if (to.place == Place::Host)
    copy_strided_with_host_space(exec, Direction::Download, to, from);
  else
    copy_strided_with_pinned(exec, to, from);
  return false;
}

}  // namespace stiva::detail::copying
