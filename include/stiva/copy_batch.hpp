// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include <stiva/detail/copy/batch.hpp>
#include <stiva/detail/copy/engine.hpp>

namespace stiva {

/// Copies of any shapes, strides and sizes that run as one launch, as often as wanted. A batch keeps managed
/// Views alive; scratch and unmanaged ones must outlive its runs. One thread at a time may use it.
template <class Exec = Kokkos::DefaultExecutionSpace>
class CopyBatch {
 public:
  /// An empty batch, which will run on `exec`.
  explicit CopyBatch(const Exec& exec = Exec()) : batch_(exec) {}

  /// Throws std::invalid_argument, and leaves the batch as it was, for a copy that deep_copy would refuse or
  /// whose destination shares an element with another copy's source or destination.
  template <detail::AnyView To, detail::AnyView From>
  void add(const To& dst, const From& src) {
    static_assert(std::is_same_v<typename To::value_type, detail::ElementOf<From>>,
                  "stiva::CopyBatch::add: both Views must have one value type, and dst's must not be const");
    static_assert(detail::ranks_may_agree<To, From>, "stiva::CopyBatch::add: both Views must have one rank");
    static_assert(Kokkos::SpaceAccessibility<Exec, typename To::memory_space>::accessible &&
                      Kokkos::SpaceAccessibility<Exec, typename From::memory_space>::accessible,
                  "stiva::CopyBatch::add: the instance must be able to reach both Views; on a GPU, use "
                  "Kokkos::SharedHostPinnedSpace for the host's side");
    const auto views = std::make_shared<const std::pair<To, From>>(dst, src);
    batch_.add(detail::copying::operand_of(views->first), detail::copying::operand_of(views->second), views);
  }

  /// Queues all the copies on the instance. The first run after an add sends their table to a device, and
  /// waits for that. Later ones do not wait, and can be captured in a graph, which is valid until the batch
  /// changes.
  void run() const { batch_.run(); }

  /// The number of copies that were added.
  std::size_t size() const { return batch_.size(); }

  /// Forgets the copies, and lets go of their Views.
  void clear() { batch_.clear(); }

 private:
  detail::copying::Batch<detail::backend_index<Exec>()> batch_;
};

}  // namespace stiva
