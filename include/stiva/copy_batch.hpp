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

/// A list of copies, of mixed shapes, strides and value types, that run in one launch as often as wanted. A
/// batch keeps managed Views alive; scratch and unmanaged ones must outlive its runs. It can be moved but not
/// copied, and one thread at a time may use it.
template <class Exec = Kokkos::DefaultExecutionSpace>
class CopyBatch {
 public:
  /// An empty batch, which will run on `exec`.
  explicit CopyBatch(const Exec& exec = Exec()) : batch_(exec) {}

  /// Adds a copy between two Views of one rank and one value type, in memory that the instance can access. On
  /// a GPU, a View on the host must therefore be pinned.
  ///
  /// Throws std::invalid_argument, and leaves the batch as it was, for a copy that deep_copy would refuse or
  /// that would make one copy's destination share an element with another's source or destination.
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

  /// Queues all the copies on the instance, in no particular order. On a device, the first run after an add
  /// uploads a table and waits for that, so it throws MisuseError while a graph is being captured. Later runs
  /// neither allocate nor wait. They can be captured, and the graph is valid until the batch changes or is
  /// destroyed.
  void run() const { batch_.run(); }

  /// The number of copies that were added.
  std::size_t size() const { return batch_.size(); }

  /// Removes all the copies, and releases their Views.
  void clear() { batch_.clear(); }

 private:
  detail::copying::Batch<detail::backend_index<Exec>()> batch_;
};

}  // namespace stiva
